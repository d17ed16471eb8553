import { beforeAll, expect, test } from "vitest";
import { TEMPLATES } from "../../core/agents/templates.ts";
import { ASKS, buttonsIn, FULL, field, hasFocus, openAt, rowOf, tab } from "../support/agent-screens.ts";
import {
  A_CENT,
  APPROVALS,
  addAgent,
  approved,
  askFor,
  DECISIONS,
  openSession,
  told,
} from "../support/agents.ts";
import { HOSTILE, inspect, saved, tabTo, useBrowser } from "../support/browser.ts";
import { clientOf } from "../support/client.ts";
import { button, goTo, openScreen, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { addMember, addTeam } from "../support/passkey.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

let model = "";
beforeAll(async () => {
  ({ model } = await gateway.offer({ spec: A_CENT }));
});

async function shownKey(page) {
  await page.getByText("cannot show it again").waitFor();
  const secret = (await page.getByRole("dialog").locator("pre").innerText()).trim();
  await submit(page, "Done");
  return clientOf(gateway.url, secret);
}

test("an agent is made from a template, duplicated, and made of a key that exists", async () => {
  const account = await gateway.account();
  const old = await account.newKey({ name: "old app" });
  const page = await openScreen(browser, account.key, "Agents");
  await page.getByText("No agents yet").waitFor();
  await button(page, "New agent").click();
  await field(page, "Name").fill(HOSTILE);
  await field(page, "Start from").selectOption("Research assistant");
  await page.getByText("It may spend $15.00 in any day.").waitFor();
  await inspect(page, "agent-new");
  await button(page, "Create agent").click();
  const agent = await shownKey(page);
  await page.getByRole("heading", { name: HOSTILE }).waitFor();
  const { rulebook } = TEMPLATES[1];
  expect(await agent.data("GET", "/api/v1/agents/me")).toMatchObject({ name: HOSTILE, policy: rulebook });
  expect((await agent.data("GET", "/api/v1/key")).scope).toBe("inference");

  await button(page, "Duplicate").click();
  await field(page, "Name").fill("twin");
  await button(page.getByRole("dialog"), "Duplicate").click();
  const twin = await shownKey(page);
  await page.getByRole("heading", { name: "twin" }).waitFor();
  expect((await twin.data("GET", "/api/v1/agents/me")).policy).toEqual(rulebook);
  expect(await page.content()).not.toContain(twin.key);

  await goTo(page, "Agents");
  await button(page, "Use an existing key").click();
  expect(await field(page, "Key").locator("option").allInnerTexts()).toEqual([
    expect.stringMatching(/^old app/),
  ]);
  await field(page, "Start from").selectOption("Blank");
  await submit(page, "Give it this rulebook");
  await page.getByText("It has no rules yet").waitFor();
  expect((await old.data("GET", "/api/v1/agents/me")).policy).toEqual({});

  await button(page, "Remove the rulebook").click();
  await submit(page, "Remove rulebook");
  await goTo(page, "Keys");
  await inspect(page, "agent-keys");
  await page.getByRole("link", { name: "Rulebook of old app" }).click();
  await button(page, "Give it a rulebook").click();
  await field(page, "Start from").waitFor();
  await submit(page, "Give it this rulebook");
  await page.getByText("It may take no action.").waitFor();
});

test("a new agent whose rulebook cannot be saved leaves no key without one", async () => {
  const account = await gateway.account();
  const page = await openScreen(browser, account.key, "Agents");
  await page.route("**/policy", (route) => route.abort());
  await button(page, "New agent").click();
  await field(page, "Name").fill("scout");
  await field(page, "Start from").waitFor();
  await button(page, "Create agent").click();
  await page.getByRole("alert").getByText("could not be reached").waitFor();
  expect(await account.data("GET", "/api/v1/keys")).toHaveLength(1);
});

test("the list shows each state, and stops and resumes one agent or all", async () => {
  const account = await gateway.account();
  const day = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(new Date().getUTCDay() + 3) % 7];
  const work_hours = { time_zone: "UTC", days: [day], start: "09:00", end: "17:00" };
  const scout = await addAgent(
    account,
    { caps: { per_day_usd: 0.05 }, autonomy: FULL.autonomy },
    { name: "scout" },
  );
  const rogue = await addAgent(account, { models: { allow: [] }, on_breach: "kill" }, { name: HOSTILE });
  await addAgent(account, { work_hours }, { name: "clerk" });
  await askFor(await addAgent(account, ASKS, { name: "buyer" }), model);
  await Promise.all([scout.chat(model), scout.chat(model), rogue.chat(model)]);

  const page = await openScreen(browser, account.key, "Agents");
  await rowOf(page, "scout").getByText("$0.02 of $0.05").waitFor();
  await rowOf(page, "scout").getByText("Rung 0 of 1").waitFor();
  await rowOf(page, HOSTILE).getByText("Stopped for breaking a rule").waitFor();
  await rowOf(page, "clerk")
    .getByText(/Next works .* 9:00/)
    .waitFor();
  await rowOf(page, "buyer").getByRole("link", { name: "1 approval waiting" }).waitFor();

  await tabTo(page, button(page, "Stop scout"));
  await page.keyboard.press("Enter");
  await field(page, "For how long").selectOption("1 hour");
  await field(page, "Reason").fill(HOSTILE);
  await inspect(page, "agent-stop");
  await submit(page, "Stop it");
  await rowOf(page, "scout").getByText(HOSTILE).waitFor();
  const { stop } = await account.data("GET", scout.path);
  expect(Math.round((Date.parse(stop.until) - Date.parse(stop.at)) / 60_000)).toBe(60);
  expect(told(await scout.chat(model))).toBe("403 agent_killed stopped");
  expect(await hasFocus(button(page, "Resume scout"))).toBe(true);
  await inspect(page, "agents");
  await button(page, "Resume scout").click();
  await button(page, "Stop scout").waitFor();
  expect((await scout.chat(model)).status).toBe(200);

  await button(page, "Stop all").click();
  await submit(page, "Stop them");
  await page.getByText("Stopped 3 agents.").waitFor();
  await button(page, "Resume all").click();
  await page.getByText("Resumed 3 agents. Those that their rulebooks stopped").waitFor();
  const stopped = (await account.data("GET", "/api/v1/agents")).filter(({ killed }) => killed);
  expect(stopped.map(({ name }) => name)).toEqual([HOSTILE]);

  await goTo(page, "Inbox");
  await page.getByRole("listitem").filter({ hasText: "by its rulebook" }).getByRole("link").click();
  await page.getByRole("heading", { name: HOSTILE }).waitFor();
  await inspect(page, "agent-stopped");
  await button(page, `Resume ${HOSTILE}`).click();
  await submit(page, "Resume it");
  expect((await account.data("GET", rogue.path)).killed).toBe(false);
  await goTo(page, "Inbox");
  await page.getByRole("link", { name: "Approval wanted" }).click();
  await page.getByRole("heading", { name: "Approvals" }).waitFor();
});

test("requests arrive in the inbox by themselves, and are approved, denied and allowed", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, ASKS, { name: HOSTILE });
  const page = await openScreen(browser, account.key, "Approvals");
  await page.getByText("Nothing is waiting").waitFor();
  const first = await askFor(agent, model);
  const action = { name: "pay.bank", target: "<img/src=/planted>", amount_usd: 120, digest: "ab".repeat(32) };
  const second = (await agent.data("POST", DECISIONS, action)).approval_id;
  await askFor(agent, model, { seed: 1 });
  await page.getByRole("link", { name: "Approvals 3 waiting" }).waitFor();
  const cards = page.getByRole("article");
  for (const words of [model, "$0.01", "over the amount", "of a cap of $2", /1[45] minutes left/])
    expect(await cards.first().innerText()).toMatch(words);
  expect(await cards.nth(1).innerText()).toContain("asks to take the action pay.bank on <img/src=/planted>");
  expect(await button(cards.nth(1), "Approve and allow").count()).toBe(0);
  await inspect(page, "approvals");

  const places = () => cards.evaluateAll((all) => all.map(({ offsetTop }) => offsetTop));
  const before = await places();
  await tabTo(page, button(cards.first(), "Approve"));
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Approvals 2 waiting" }).waitFor();
  expect([await hasFocus(cards.first()), await places()]).toEqual([true, before]);
  expect((await agent.chat(model, {}, approved(first))).status).toBe(200);
  await button(cards.nth(1), "Deny").click();
  await cards.nth(1).getByText("Denied").waitFor();
  expect((await agent.data("GET", `${APPROVALS}/${second}`)).status).toBe("denied");
  await button(cards.nth(2), "Approve and allow").click();
  await submit(page, "Approve and allow");
  expect((await agent.chat(model, { seed: 2 })).status).toBe(200);

  await page.reload();
  await rowOf(page, "Approved and used").waitFor();
  await inspect(page, "approvals-earlier");
});

test("approvers, the quiet alert and sessions are managed from an agent's page", async () => {
  const account = await gateway.account();
  const team = await addTeam(account);
  const viewer = await addMember(gateway, account, team, "viewer", HOSTILE);
  const agent = await addAgent(account, ASKS, { team_id: team.id });
  const session = await openSession(agent, { name: HOSTILE, budget_usd: 0.5, metadata: { run: HOSTILE } });
  const page = await openAt(browser, account, `agents/${agent.hash}?tab=oversight`);
  await button(page, "Change the approvers").click();
  await page.getByLabel(`${HOSTILE} (Viewer)`).check();
  await inspect(page, "agent-approvers");
  await submit(page, "Save");
  await button(page, "Change the quiet alert").click();
  await field(page, "Hours of silence").fill("6");
  await submit(page, "Save");
  await page.getByText("nothing for 6 hours").waitFor();
  await inspect(page, "agent-oversight");
  expect(await account.data("GET", agent.path)).toMatchObject({
    approvers: [viewer.id],
    quiet_after_hours: 6,
  });

  await askFor(session, model);
  await tab(page, "Sessions");
  await page.getByRole("table").getByText("$0.00 of $0.50").waitFor();
  await inspect(page, "agent-sessions");
  await button(page, `End ${HOSTILE}`).click();
  await submit(page, "End session");
  await page.getByText("Ended", { exact: true }).waitFor();
  expect((await session.chat(model)).error.type).toBe("key_disabled");

  await page.goto("/console#/approvals");
  await page.getByText("You are not one of this agent's approvers.").waitFor();
  expect(await buttonsIn(page)()).toEqual([]);
  await expect.poll(buttonsIn(await openAt(browser, viewer, "approvals"))).toEqual(["Approve", "Deny"]);
});

test("a team's admin answers its agent's request, which its dev can only read and another team cannot see", async () => {
  const account = await gateway.account();
  const [team, other] = [await addTeam(account), await addTeam(account, { name: "other" })];
  const admin = await addMember(gateway, account, team, "admin", "the admin");
  const agent = await addAgent(account, ASKS, { team_id: team.id });
  const id = await askFor(agent, model);

  const outside = await openAt(browser, await addMember(gateway, account, other, "admin"), "approvals");
  await outside.getByText("Nothing is waiting").waitFor();
  const dev = await openAt(browser, await addMember(gateway, account, team, "dev"), "approvals");
  await dev.getByText("You are not one of this agent's approvers.").waitFor();
  const page = await openAt(browser, admin, "approvals");
  await button(page, "Approve").click();
  await dev.getByText("The agent can now send this one request again.").waitFor();
  expect((await agent.chat(model, {}, approved(id))).status).toBe(200);
  await page.reload();
  await rowOf(page, "Approved and used").getByText("By the admin").waitFor();
  expect([outside.refused, dev.refused, page.refused]).toEqual([[], [], []]);
});

test("each role has only the controls that it can use", async () => {
  const account = await gateway.account();
  const team = await addTeam(account);
  const [admin, dev, viewer] = await Promise.all(
    ["admin", "dev", "viewer"].map((role) => addMember(gateway, account, team, role)),
  );
  const agent = await addAgent(account, {}, { name: "theirs", team_id: team.id });
  const own = await dev.newKey({ name: "mine" });
  await account.data("PUT", `/api/v1/agents/${own.hash}/policy`, {});
  const { id } = await account.data("POST", "/api/v1/playbooks", { name: "house", policy: {} });

  const ruling = ["Duplicate", "Stop theirs", "Edit", "Follow a playbook", "Remove the rulebook", "Try it"];
  for (const [member, inList, onPage] of [
    [admin, ["Stop all", "New agent", "Stop theirs", "Stop mine"], ruling],
    [dev, ["Stop all", "Stop mine"], ["Try it"]],
    [viewer, [], ["Try it"]],
  ]) {
    const page = await openAt(browser, member, "agents");
    await page.getByRole("link", { name: "theirs" }).waitFor();
    await expect.poll(buttonsIn(page)).toEqual(inList);
    await page.goto(`/console#/agents/${agent.hash}`);
    await expect.poll(buttonsIn(page)).toEqual(onPage);
    await page.goto(`/console#/playbooks/${id}`);
    await page.getByText("In force").waitFor();
    expect([await buttonsIn(page)(), page.refused]).toEqual([[], []]);
  }
});

test("a key with a rulebook manages nothing, a session sees its agent, and neither is refused anything", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, { caps: { per_day_usd: 3 } }, { name: "scout", scope: "account" });
  const session = await openSession(agent, { name: "run 41", budget_usd: 0.5 });
  async function visitAll(page) {
    const titles = await page.locator(".app-nav a").allInnerTexts();
    for (const title of titles) {
      await goTo(page, title.trim());
      await page.waitForFunction(
        () => document.querySelector("main h1") && !document.querySelector(".loading"),
      );
    }
    expect(page.refused).toEqual([]);
    return titles.join();
  }

  const leashed = await openAt(browser, agent, "overview");
  await leashed.getByRole("link", { name: "Its rules" }).click();
  await leashed.getByText("It may spend $3.00 in any day.").waitFor();
  expect(await buttonsIn(leashed)()).toEqual(["Try it"]);
  await tab(leashed, "Activity");
  await rowOf(leashed, "Opened a session").waitFor();
  await tab(leashed, "Record");
  await leashed.getByText("Not published").waitFor();
  await goTo(leashed, "Keys");
  await leashed.getByText("Signed in", { exact: true }).nth(1).waitFor();
  expect(await buttonsIn(leashed)()).toEqual([]);
  await leashed.goto("/console#/webhooks");
  await leashed.getByText("This key can manage nothing").waitFor();
  expect(await visitAll(leashed)).not.toMatch(/Provider keys|Schedules|Webhooks/);

  const page = await openAt(browser, session, "overview");
  await inspect(page, "overview-session");
  await page.getByRole("link", { name: "The session's own budget" }).click();
  await page.getByRole("heading", { name: "scout" }).waitFor();
  await rowOf(page, "run 41").getByText("$0.00 of $0.50").waitFor();
  expect(await buttonsIn(page)()).toEqual(["End run 41"]);
  const tabs = page.getByRole("group", { name: "Show" }).locator("label");
  expect(await tabs.allInnerTexts()).toEqual(["Rulebook", "Versions", "Sessions", "Oversight"]);
  await page.goto("/console#/agents/me?tab=record");
  await page.getByText("It may spend $3.00 in any day.").waitFor();
  await tab(page, "Versions");
  await page.getByText("In force").waitFor();
  expect(await visitAll(page)).not.toMatch(/Keys|Approvals|Playbooks/);
});

test("the export has agents and playbooks with their versions, and sessions without their keys", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, { on_breach: "kill" });
  await account.data("PUT", `${agent.path}/policy`, FULL);
  await account.data("POST", "/api/v1/playbooks", { name: HOSTILE, policy: ASKS });
  const session = await openSession(agent, { name: "run 41" });
  const page = await openScreen(browser, account.key, "Export");
  const { text } = await saved(page, button(page, "Download the export"));
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ type }) => ["agent", "playbook", "session"].includes(type))).toMatchObject([
    {
      data: {
        key_hash: agent.hash,
        policy: FULL,
        versions: [{ policy: FULL }, { policy: { on_breach: "kill" } }],
      },
    },
    { data: { name: HOSTILE, versions: [{ policy: ASKS }] } },
    { data: { id: session.hash, name: "run 41" } },
  ]);
  for (const { key } of [agent, session]) expect(text).not.toContain(key);
});
