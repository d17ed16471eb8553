import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { courierFeedback } from "../../db/schema/courier.ts";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { fill, openOperator, press, save } from "../support/console.ts";
import { AGENT_TOKEN, startAgent } from "../support/courier/agent.ts";
import { ASKER, COLLEAGUE, seen, startSlack } from "../support/courier/slack.ts";
import { auditOf, bind, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { insertSample } from "../support/rows.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const open = () => openOperator(browser, gateway, "courier");
const shown = (page, label) =>
  page.getByRole("figure").filter({ hasText: label }).locator("code").textContent();
async function stored(id) {
  const bindings = await gateway.admin.data("GET", "/admin/courier/bindings");
  const { updated_at, ...binding } = bindings.find((one) => one.id === id);
  return binding;
}

const MANUAL = readFileSync(new URL("../../docs/courier.md", import.meta.url), "utf8");
const MANIFEST = /```yaml\n(.*?) *```/s.exec(MANUAL)[1].replace(/^ {3}/gm, "");

test("a channel is set up from nothing, answers after edits without secrets, and is taken down", async () => {
  const [slack, agent] = [await startSlack(), await startAgent()];
  onTestFinished(() => Promise.all([slack.close(), agent.close()]));
  const page = await open();
  await page.getByText("No Slack app is connected").waitFor();
  await inspect(page, "courier-empty");

  await press(page, "Add a connection");
  await fill(page, { Id: "team", "Slack's API": slack.url, "Bot token": "xoxb-wrong" });
  await fill(page, { "Signing secret": slack.secret });
  const manifest = MANIFEST.replaceAll("https://gateway.example.com", gateway.url);
  expect(await shown(page, "App manifest")).toBe(manifest);
  await press(page, "Add");
  await page.getByRole("alert").getByText("Slack refuses it").waitFor();
  await inspect(page, "courier-add-connection");
  await fill(page, { "Bot token": slack.token });
  await press(page, "Add");
  slack.appUrl = `${gateway.url}/courier/slack/team`;
  expect(await shown(page, "URL for events")).toBe(`${slack.appUrl}/events`);
  expect(await shown(page, "URL for interactivity")).toBe(`${slack.appUrl}/interactions`);
  await press(page.getByRole("figure").filter({ hasText: "App manifest" }), "Copy");
  await page.getByText("Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(manifest);
  await inspect(page, "courier-set-up");
  await press(page, "Close");

  await press(page, "Add a binding");
  await fill(page, { Id: "ops", Channel: "#ops", "Agent's URL": agent.url, "Bearer token": AGENT_TOKEN });
  await press(page, "Add");
  await page.getByRole("alert").getByText("and not its name").waitFor();
  await save(page, { Channel: slack.channel }, "Add");
  await press(page, "Edit the connection team");
  await save(page);
  await press(page, "Edit the binding ops");
  await save(page, { Approvers: `${ASKER} ${COLLEAGUE}` });
  expect(await stored("ops")).toMatchObject({ approvers: [ASKER, COLLEAGUE], has_token: true });
  const root = await slack.mention("hi");
  await eventually(() =>
    expect(slack.posts(root).map(seen)).toMatchObject([{ text: "You said: hi", buttons: RATED }]),
  );

  await press(page, "Add a binding");
  await fill(page, { Id: "ops", Channel: "C0OTHER", "Agent's URL": agent.url });
  await press(page, "Add");
  await page.getByText('The id "ops" is taken').waitFor();
  await press(page, "Cancel");
  await press(page, "Edit the binding ops");
  await page.getByLabel("Erase the stored token").check();
  await save(page);
  expect(await stored("ops")).toMatchObject({ channel: slack.channel, has_token: false });

  await press(page, "Delete the connection team");
  await press(page, "Delete it");
  await page.getByText('The binding "ops" uses this connection').waitFor();
  await press(page, "Cancel");
  for (const name of ["binding ops", "connection team"]) {
    await press(page, `Delete the ${name}`);
    await save(page, {}, "Delete it");
  }
  await page.getByText("No Slack app is connected").waitFor();
});

test("every field of a binding can be typed, and an edit changes only what it touched", async () => {
  const [{ id, slack, rebind }, account] = [await bind(gateway), await gateway.account()];
  const page = await open();
  await press(page, `Edit the binding ${id}`);
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("radio", { name: "A model" }).check();
  await fill(dialog, {
    Model: "test/any",
    "API key": account.key,
    "Most output tokens": "500",
    "System prompt": ` ${HOSTILE}\n`,
    "Expires when idle for": "7d",
    "A person's mentions a minute": "4",
    Approvers: ASKER,
    "In a minute": "5",
    "In 24 hours": "50",
    "At once": "2",
    Cooldown: "1h",
    "Digest after": "5m",
  });
  await dialog.getByLabel("Answers appear").selectOption("final");
  await dialog.getByLabel("A turn is").selectOption("mention");
  await dialog.getByLabel("Answers can be rated").uncheck();
  for (let added = 0; added < 3; added++) await press(dialog, "Add a trigger");
  await press(dialog.getByRole("group", { name: "Trigger 1" }), "Remove the trigger");
  const second = dialog.getByRole("group", { name: "Trigger 2" });
  await second.getByLabel("Alertmanager").uncheck();
  await press(second, "Extract a field");
  await fill(second, {
    "Only from the bot": "B0DEPLOY",
    Matches: "^Deploy of ",
    "Has resolved if it matches": "succeeded",
    Key: "{{name}}",
    Prompt: "Why did {{name}} fail?\n",
    "Field 1": "name",
    "Pattern 1": String.raw`of (\S+)`,
  });
  await inspect(page, "courier-trigger");
  await press(second, "Move up");
  await save(page);

  const settings = {
    output: "final",
    thread_replies: "mention",
    thread_ttl: "7d",
    mentions_per_minute: 4,
    approvers: [ASKER],
    feedback: false,
    alerts: { per_minute: 5, per_day: 50, concurrent: 2, cooldown: "1h", digest_after: "5m" },
    triggers: [
      {
        bot_id: "B0DEPLOY",
        match: "^Deploy of ",
        resolved: "succeeded",
        key: "{{name}}",
        prompt: "Why did {{name}} fail?\n",
        extract: { name: String.raw`of (\S+)` },
      },
      { preset: "alertmanager" },
    ],
  };
  const agent = { kind: "model", model: "test/any", max_tokens: 500, system: ` ${HOSTILE}\n` };
  const typed = await stored(id);
  expect(typed).toEqual({
    ...{ id, connection: id, channel: slack.channel, has_token: false, ...settings },
    agent: { ...agent, account_id: account.id, key_hash: expect.any(String) },
  });

  await page.getByRole("cell", { name: "test/any" }).waitFor();
  await press(page, `Edit the binding ${id}`);
  await inspect(page, "courier-binding");
  await rebind({ ...settings, agent, thread_ttl: "8d" });
  await save(page, { "Most output tokens": "600", Approvers: "" });
  expect(await stored(id)).toEqual({
    ...{ ...typed, thread_ttl: "8d", approvers: undefined },
    agent: { ...typed.agent, max_tokens: 600 },
  });
});

test("the report counts by majority, a person's votes are erased, and the audit log has words for it all", async () => {
  const script = (turn) =>
    turn.isAnswer
      ? turn.write("Left alone.")
      : turn.ask("May I?", {
          type: "tool_approval_request",
          tools: [{ id: "t1", name: "restart", args: {} }],
        });
  const { id, slack, shows } = await bind(gateway, {}, { script });
  const root = await slack.mention("hi");
  await slack.press((await shows(root, [{}, { buttons: ["Approve", "Deny", "Stop"] }]))[1], "Deny");
  await slack.press((await shows(root, [{}, {}, { buttons: RATED }]))[2], "Not useful");
  await eventually(async () => expect(await auditOf(gateway, id)).toHaveLength(2));
  const alert = { connection: id, channel: slack.channel, thread_ts: "1.1", kind: "investigation" };
  const names = { binding: "gone", agent: HOSTILE, alert_name: "HighLatency", first_at: "2020-01-01T12:00Z" };
  for (const [user_id, verdict] of [
    [ASKER, "not_useful"],
    [COLLEAGUE, "useful"],
  ])
    await insertSample(gateway.db, courierFeedback, { ...alert, ...names, user_id, verdict });

  const page = await open();
  const scores = () => page.locator(".stat strong").allTextContents();
  await expect.poll(scores).toEqual(["0 of 1", "0 of 1"]);
  await inspect(page, "courier");
  await fill(page, { "Before, in UTC": "2020-01-02" });
  await expect.poll(scores).toEqual(["0 of 1", "0 of 0"]);
  await page.getByLabel("Of the binding").selectOption(id);
  await page.getByText("No votes").waitFor();
  await page.reload();
  await press(page, "Erase a person's votes");
  await save(page, { "Their Slack id": ASKER }, "Erase them");
  await page.getByText("Erased 2 votes.").waitFor();
  await expect.poll(scores).toEqual(["1 of 1", "0 of 0"]);

  await page.goto("/operator#/audit");
  const row = (name) => page.getByRole("row", { name }).textContent();
  expect(await row("Answered an agent's prompt")).toMatch(new RegExp(`(?=.*denied)(?=.*${ASKER} in Slack)`));
  expect(await row("Counted a vote")).toMatch(/(?=.*not useful)(?=.*The courier)/);
  expect(await row("Erased a person's votes")).not.toContain(ASKER);
  await inspect(page, "courier-audit");
});
