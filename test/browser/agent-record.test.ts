import { expect, test } from "vitest";
import { A_CENT, addAgent, DECISIONS } from "../support/agents.ts";
import { HOSTILE, inspect, saved, useBrowser } from "../support/browser.ts";
import { button, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const TAG = "ab".repeat(32);

/** An agent with a tagged call, a denied one, and an action with its outcome. */
async function busyAgent(rulebook = { caps: { per_day_usd: 0.01 } }) {
  const [account, { model }] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
  const agent = await addAgent(account, rulebook, { name: HOSTILE });
  const call = await agent.chat(model, {}, { headers: { "x-waybill-decision-tag": TAG } });
  await agent.chat(model);
  const action = {
    name: "pay.bank",
    target: `<img/src="/planted">${"x".repeat(150)}`,
    amount_usd: 2,
    digest: TAG,
  };
  const { id } = await agent.data("POST", DECISIONS, action);
  await agent.data("POST", `${DECISIONS}/${id}/outcome`, { status: "executed", amount_usd: 3 });
  return { account, agent, model, call };
}

async function openTab({ account, agent }, name) {
  const page = await browser.open(`/console#key=${account.key}`);
  await page.locator(".app-nav").waitFor();
  await page.goto(`/console#/agents/${agent.hash}`);
  await page.getByRole("radio", { name, exact: true }).check();
  return page;
}

test("an agent's activity shows decisions with their receipts and outcomes, and links them", async () => {
  const world = await busyAgent();
  const page = await openTab(world, "Activity");
  const rows = page.getByRole("table", { name: "The agent's activity" }).locator("tbody tr");
  await rows.getByText("Executed, $3.00, more than was allowed").waitFor();
  expect(await rows.count()).toBe(5);
  await inspect(page, "agent-activity");
  // A phone leaves out the label of a cell that is empty.
  expect(await rows.locator('[data-label="Result"] > :empty').count()).toBe(2);

  await button(page, "Linked action").click();
  const link = page.getByRole("dialog").getByRole("link", { name: world.model });
  expect(await link.getAttribute("href")).toBe(`#/activity/${world.call.id}`);
  await inspect(page, "agent-decision");
  await page.keyboard.press("Escape");

  await page.getByRole("radio", { name: "Denied" }).check();
  await expect.poll(() => rows.allTextContents()).toEqual([expect.stringContaining("Over the daily cap")]);
});

test("an owner checks the chain, has claims signed, and publishes a profile that a stranger can check", async () => {
  const world = await busyAgent();
  const page = await openTab(world, "Record");
  await button(page, "Check the chain").click();
  await page.getByText("The chain is sound.").waitFor();

  await page.getByLabel("Calls served").fill("2");
  await button(page, "Sign a certificate").click();
  await page.getByRole("alert").getByText("the record shows 1, not 2").waitFor();
  await page.getByLabel("Calls served").fill("1");
  await button(page, "Sign a certificate").click();
  const signed = await page.locator("figure", { hasText: "The certificate" }).locator("code").textContent();
  expect((await gateway.claims(signed)).at_least).toEqual({ calls: 1 });

  await button(page, "Issue a track record").click();
  await button(page, "Prove a receipt").click();
  await page.getByLabel("The call's id").fill(world.call.id);
  const { text } = await saved(page, button(page, "Download the proof"));
  expect(await gateway.anonymous.data("POST", "/api/v1/agents/certificates/verify", text)).toMatchObject({
    valid: true,
  });

  await button(page, "Publish a profile").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name", { exact: true }).fill(HOSTILE);
  await dialog.getByLabel("Tags").fill("Research, code");
  await dialog.getByLabel("Caps on its calls").check();
  await dialog.getByLabel("Calls served").fill("1");
  await dialog.getByLabel("Track record").selectOption({ index: 1 });
  await inspect(page, "agent-profile-editor");
  await submit(page, "Publish");
  const url = await page.getByRole("link", { name: "/profile#" }).getAttribute("href");
  await inspect(page, "agent-record");

  const stranger = await browser.open(url);
  await stranger.getByRole("heading", { name: HOSTILE }).waitFor();
  await expect.poll(() => stranger.getByText("checked in this browser").count()).toBe(2);
  expect(await stranger.getByRole("main").getByRole("listitem").allTextContents()).toEqual([
    "Caps on its calls",
    "At least 1 call served in 90 days",
  ]);
  expect(await stranger.content()).not.toContain(world.agent.hash);
  await inspect(stranger, "profile");

  await button(page, "Withdraw").click();
  await submit(page, "Withdraw");
  await page.getByText("Not published").waitFor();
  await stranger.reload();
  await stranger.getByText("There is no such profile.").waitFor();
});

test("a replay of the rules in the editor shows what they would have changed", async () => {
  const world = await busyAgent({});
  await world.account.data("PUT", `${world.agent.path}/policy`, {
    caps: { per_day_usd: 0.01 },
    tools: { deny: ["shell"] },
  });
  const page = await openTab(world, "Rulebook");
  await button(page, "Edit").click();
  await button(page, "Replay").click();
  await page.getByText("1 would have gone differently. Over the daily cap: 1.").waitFor();
  await page.getByText("The tools of 2 calls were not recorded").waitFor();
  await page.getByRole("heading", { name: "Replay" }).waitFor();
  await inspect(page, "agent-replay");
  await page.getByRole("radio", { name: "24 hours" }).check();
  await page.getByText("Replay it again.").waitFor();
});

test("the account's export has its agents and their chains", async () => {
  const { account, agent } = await busyAgent();
  const page = await browser.open(`/console#key=${account.key}`);
  await page.locator(".app-nav").getByRole("link", { name: "Export" }).click();
  const { text } = await saved(page, button(page, "Download the export"));
  const lines = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ type }) => type?.startsWith("agent")).map(({ data }) => data)).toMatchObject([
    { key_hash: agent.hash, versions: [{ source: "save" }] },
    { key_hash: agent.hash, track_records: [], profile: null },
    { chain: `agent:${agent.hash}`, head: { seq: 5 } },
  ]);
});
