import { beforeAll, expect, test } from "vitest";
import { TEMPLATES } from "../../core/agents/templates.ts";
import { FULL, field, hasFocus, openAt, policyOf, tab } from "../support/agent-screens.ts";
import { A_CENT, addAgent } from "../support/agents.ts";
import { HOSTILE, inspect, tabTo, useBrowser } from "../support/browser.ts";
import { button, goTo, openScreen, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

let model = "";
beforeAll(async () => {
  ({ model } = await gateway.offer({ spec: A_CENT }));
});

test("a full rulebook reads as sentences, and keeps its hash through the editor and its JSON view", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, FULL, { name: "W".repeat(100) });
  const { sha256 } = await account.data("GET", agent.path);
  const page = await openAt(browser, account, `agents/${agent.hash}`);
  for (const sentence of [
    "It may spend $0.0000001 on one call.",
    "It may spend $1,500.00 in any week.",
    'It may use only the models anthropic/*, "<b>,x</b>".',
    "It may declare no tool.",
    "It works from 08:00 to 24:00 by the clock in Europe/Paris.",
    "Outside those hours it must ask.",
  ])
    await page.getByText(sentence).waitFor();
  await inspect(page, "agent");

  await button(page, "Edit").click();
  await inspect(page, "agent-editor");
  await tab(page, "JSON");
  expect(JSON.parse(await field(page, "Rulebook as JSON").inputValue())).toEqual(FULL);
  await inspect(page, "agent-json");
  await tab(page, "Sentences");
  await button(page, "Save rulebook").click();
  await button(page, "Edit").waitFor();
  expect((await account.data("GET", agent.path)).sha256).toBe(sha256);
  expect(page.refused).toEqual([]);
});

test("a rule is written by keyboard, refused at its sentence, tried as a draft, saved and undone", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, { caps: { per_week_usd: 9 } });
  const page = await openAt(browser, account, `agents/${agent.hash}`);
  const press = async (name) => {
    await tabTo(page, button(page, name));
    await page.keyboard.press("Enter");
  };
  await press("Edit");
  await press("Add: Daily cap");
  await expect.poll(() => hasFocus(field(page, "Daily cap"))).toBe(true);
  await page.keyboard.type("1,50");
  await press("Remove: Weekly cap");
  await expect.poll(() => hasFocus(button(page, "Add: Weekly cap"))).toBe(true);
  await press("Add: Working days");
  await press("Save rulebook");
  const line = page.locator(".rulebook-line").filter({ hasText: "in any day" });
  await line.getByRole("alert").getByText("Daily cap: must be a USD amount").waitFor();
  expect(await hasFocus(field(page, "Daily cap"))).toBe(true);
  await inspect(page, "agent-editor-fault");
  await field(page, "Daily cap").fill("1.50");
  await button(page, "Remove: Working hours").click();

  await field(page, "Model").fill(model);
  await field(page, "Worst case in USD").fill("2");
  await button(page, "Try it").click();
  await page.getByText("It would be refused.").waitFor();
  await inspect(page, "agent-dry-run");
  await tab(page, "Sessions");
  await tab(page, "Rulebook");
  await account.data("PUT", `${agent.path}/policy`, { caps: { per_week_usd: 8 } });
  await page.getByText("changed since you began").waitFor();
  await press("Save rulebook");
  await page.getByText("It may spend $1.50 in any day.").waitFor();
  await expect.poll(() => hasFocus(button(page, "Edit"))).toBe(true);
  expect(await policyOf(account, agent)).toEqual({ caps: { per_day_usd: 1.5 } });

  await tab(page, "Versions");
  await page.getByRole("article").filter({ hasText: "$9.00" }).getByRole("button").click();
  await page.getByRole("article").filter({ hasText: "Restored" }).getByText("In force").waitFor();
  await inspect(page, "agent-versions");
  expect(await policyOf(account, agent)).toEqual({ caps: { per_week_usd: 9 } });
});

test("JSON that is wrong is named and kept, and JSON that is right is saved", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account);
  const page = await openAt(browser, account, `agents/${agent.hash}`);
  await button(page, "Edit").click();
  await tab(page, "JSON");
  const json = field(page, "Rulebook as JSON");
  await field(page, "Model").fill(model);
  await json.fill("{");
  await field(page, "Model").waitFor({ state: "hidden" });
  await button(page, "Save rulebook").click();
  await page.getByText("This is not JSON").waitFor();
  await json.fill('{"caps": {"per_month_usd": 1}}');
  await page.getByRole("radio", { name: "Sentences" }).click();
  await page.getByText("caps.per_month_usd: is not a known field").waitFor();
  expect(await json.inputValue()).toContain("per_month_usd");
  expect(await page.getByRole("radio", { name: "JSON" }).isChecked()).toBe(true);
  await json.fill('\uFEFF{"actions": {"ask": ["pay.*"]}}\r\n');
  expect(await field(page, "Model").inputValue()).toBe(model);
  await button(page, "Save rulebook").click();
  await page.getByText("It must ask before the actions pay.*.").waitFor();
  await tab(page, "An action");
  await field(page, "Action").fill("pay.bank");
  await button(page, "Try it").click();
  await page.getByText("It would need an approval.").waitFor();
});

test("numbers are typed key by key, and a rung that is removed takes no other with it", async () => {
  const account = await gateway.account();
  const rungs = [3, 7, 14].map((after_days) => ({ after_days, multiplier: after_days }));
  const agent = await addAgent(account, { ...FULL, autonomy: { rungs } });
  const page = await openAt(browser, account, `agents/${agent.hash}`);
  await button(page, "Edit").click();
  await button(page, "Remove: Rung 2").click();
  for (const [name, keys] of Object.entries({ "Multiplier 1": "1.05", "Hourly cap": "10.50" })) {
    await field(page, name).clear();
    await field(page, name).pressSequentially(keys, { delay: 30 });
  }
  await button(page, "Save rulebook").click();
  await button(page, "Edit").waitFor();
  expect(await policyOf(account, agent)).toEqual({
    ...FULL,
    caps: { ...FULL.caps, per_hour_usd: 10.5 },
    autonomy: { rungs: [{ after_days: 3, multiplier: 1.05 }, rungs[2]] },
  });
});

test("a playbook is made, followed, edited, restored and deleted", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, {}, { name: HOSTILE });
  const page = await openScreen(browser, account.key, "Playbooks");
  await button(page, "New playbook").click();
  await field(page, "Name").fill(HOSTILE);
  await field(page, "Start from").waitFor();
  await submit(page, "Create playbook");
  await page.getByText("Version 1, with 0 followers.").waitFor();

  await page.goto(`/console#/agents/${agent.hash}`);
  await button(page, "Follow a playbook").click();
  await submit(page, "Save");
  await button(page, "Change playbook").waitFor();
  expect(await button(page, "Edit").count()).toBe(0);
  await page.getByRole("link", { name: HOSTILE }).click();
  await button(page, "Edit").click();
  await field(page, "Denial breaker").fill("501");
  await button(page, "Save playbook").click();
  await page
    .locator(".rulebook-line")
    .getByText(/^Denial breaker: .*500/)
    .waitFor();
  await field(page, "Denial breaker").fill("5");
  await button(page, "Save playbook").click();
  await page.getByText("Version 2, with 1 follower.").waitFor();
  await page.getByRole("list", { name: "Followers" }).getByText(HOSTILE).waitFor();
  expect((await policyOf(account, agent)).breakers.denials_per_10_minutes).toBe(5);
  await inspect(page, "playbook");
  await page.getByRole("button", { name: /^Restore/ }).click();
  await page.getByText("Version 3").waitFor();

  await goTo(page, "Playbooks");
  await inspect(page, "playbooks");
  await page.getByRole("link", { name: HOSTILE }).click();
  await button(page, "Delete").click();
  await submit(page, "Delete playbook");
  await page.getByText("No playbooks yet").waitFor();
  expect(await account.data("GET", agent.path)).toMatchObject({
    policy: TEMPLATES[0].rulebook,
    playbook_id: null,
  });
});
