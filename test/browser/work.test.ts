import { expect, test } from "vitest";
import { chatLines, endOf, jsonl, linesIn, linesOf, promptLines, submitInline } from "../support/batches.ts";
import { HOSTILE, inspect, saved, tabTo, useBrowser } from "../support/browser.ts";
import { button, goTo, openScreen, savedEdit, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { answer, error, gated } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const state = (page, words) => page.getByRole("status").getByText(words, { exact: true }).waitFor();

async function choose(page, name, text) {
  await button(page, "New batch").click();
  await page
    .getByLabel("JSONL file")
    .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
}

test("a file's faults are shown by line; mended, it runs once, and its answers and errors download", async () => {
  const refusing = (response, body) =>
    (body.messages[0].content === "prompt 2" ? error(400, HOSTILE) : answer())(response, body);
  const { model, calls } = await gateway.offer({ reply: refusing });
  const account = await gateway.account();
  const lines = promptLines(model, 3);
  lines[1].custom_id = HOSTILE;
  const page = await openScreen(browser, account.key, "Batches");
  await inspect(page, "batches-empty");
  await choose(page, "bad.jsonl", `${jsonl(lines)}\n{"cut\n${jsonl([lines[0]])}`);
  await inspect(page, "batch-new");
  await submit(page, "Start batch");
  await state(page, "Failed");
  expect(await page.getByRole("rowheader").allTextContents()).toEqual(["Line 5", "Line 6"]);
  await inspect(page, "batch-faults");

  await goTo(page, "Batches");
  await choose(page, "good.jsonl", `\uFEFF${jsonl(lines).replaceAll("\n", "\r\n")}`);
  const loseAnswer = (route) => route.fetch().then(() => route.abort());
  await page.route("**/v1/batches", loseAnswer, { times: 1 });
  await button(page, "Start batch").click();
  await page.getByRole("alert").getByText("could not be reached").waitFor();
  await submit(page, "Start batch");
  await state(page, "Completed");
  await page.getByRole("rowheader").getByText(HOSTILE).waitFor();
  await page.getByText("$0.00004").waitFor();
  await inspect(page, "batch");
  expect(calls).toHaveLength(3);

  const [batch] = await account.data("GET", "/api/v1/batches");
  for (const [words, id, count] of [
    ["Download answers", batch.output_file_id, 2],
    ["Download errors", batch.error_file_id, 1],
  ]) {
    const file = (await saved(page, button(page, words))).text.trimEnd().split("\n");
    expect(file).toHaveLength(count);
    expect(file).toEqual(await linesIn(account, id));
  }
});

test("a file of embeddings is known by its first line", async () => {
  const { model } = await gateway.offer({ spec: { operations: ["embedding"] } });
  const page = await openScreen(browser, (await gateway.account()).key, "Batches");
  await choose(page, "vectors.jsonl", `\n${jsonl(linesOf([{ model, input: "Hi" }], "/v1/embeddings"))}`);
  await submit(page, "Start batch");
  await state(page, "Completed");
  expect((await saved(page, button(page, "Download answers"))).text).toContain('"embedding":[0.5,-1,0]');
});

test("a running batch is followed live, and only its sender is offered its cancellation", async () => {
  const gate = gated();
  const { model } = await gateway.offer({ reply: gate.reply });
  const account = await gateway.account();
  const sender = await account.newKey();
  const batch = await submitInline(sender, chatLines(model, 12), { metadata: { description: HOSTILE } });
  expect(batch.key_hash).toBe(sender.hash);

  const reader = await openScreen(browser, (await account.newKey({ scope: "read" })).key, "Batches");
  await reader.getByText("0 of 12 served").waitFor();
  expect(await button(reader, "New batch").count()).toBe(0);
  await inspect(reader, "batches");
  const owner = await openScreen(browser, account.key, "Batches");
  await owner.getByRole("rowheader").getByRole("link").click();
  await owner.getByText("Only the key that sent").waitFor();
  expect(await button(owner, "Cancel batch").count()).toBe(0);

  const page = await openScreen(browser, sender.key, "Batches");
  await page.getByRole("link", { name: HOSTILE }).click();
  await button(page, "Cancel batch").click();
  await submit(page, "Stop the batch");
  await state(page, "Cancelling");
  gate.open();
  await state(page, "Cancelled");
  await reader.getByText("5 of 12 served, 7 failed").waitFor();
  expect((await endOf(sender, batch)).request_counts).toEqual({ total: 12, completed: 5, failed: 7 });
});

test("a schedule is made, run, paused and deleted, and its reply stays text", async () => {
  const { model } = await gateway.offer({ reply: answer(HOSTILE) });
  const account = await gateway.account();
  const payer = await account.newKey({ name: "payer" });
  const list = () => account.data("GET", "/api/v1/schedules");
  const page = await openScreen(browser, account.key, "Schedules", { timezoneId: "Europe/Paris" });
  await inspect(page, "schedules-empty");
  await tabTo(page, button(page, "New schedule"));
  await page.keyboard.press("Enter");
  await page.getByLabel("Name").waitFor();
  await page.keyboard.insertText(HOSTILE);
  await page.getByLabel("Prompt").fill("Set me a puzzle.\n");
  await page.getByLabel("Model").fill(model);
  await page.getByLabel("Paying key").selectOption({ label: "payer" });
  await page.getByLabel("Repeat").selectOption("cron");
  await page.getByLabel("Expression").fill("* * *");
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("five fields").waitFor();
  await page.getByLabel("Repeat").selectOption("weekly");
  await page.getByLabel("Weekday").selectOption("friday");
  await inspect(page, "schedule-new");
  await submit(page, "Save");
  expect(await list()).toMatchObject([
    {
      name: HOSTILE,
      key_hash: payer.hash,
      max_cost_usd: "0.05",
      cadence: { type: "weekly", weekday: "friday", time: "09:00" },
      time_zone: "Europe/Paris",
    },
  ]);

  await button(page, "Run now").click();
  await page.getByRole("article").getByText(HOSTILE).waitFor();
  await page.getByRole("link", { name: "Receipt for $0.00002" }).waitFor();
  await account.data("PATCH", `/api/v1/keys/${payer.hash}`, { disabled: true });
  await button(page, "Run now").click();
  await page.getByRole("article").getByText("The paying key is disabled.").waitFor();
  await button(page, "Pause").click();
  await state(page, "Paused");
  await inspect(page, "schedule");
  expect(await list()).toMatchObject([{ paused: true }]);

  await goTo(page, "Schedules");
  await page.getByText("Each Friday at 09:00").waitFor();
  await inspect(page, "schedules");
  await page.getByRole("link", { name: HOSTILE }).click();
  await button(page, "Delete").click();
  await submit(page, "Delete schedule");
  await page.getByText("No schedules").waitFor();
  expect(await list()).toEqual([]);
});

test("an edit of a schedule leaves alone the prompt and time that its fields respell", async () => {
  const { model } = await gateway.offer();
  const account = await gateway.account();
  const cadence = { type: "daily", time: "8:30" };
  const fields = { name: "news", prompt: "one\r\ntwo", model, max_cost_usd: "0.01", cadence };
  await account.data("POST", "/api/v1/schedules", fields);
  const page = await openScreen(browser, account.key, "Schedules");
  await page.getByRole("link", { name: "news" }).click();
  await button(page, "Edit").click();
  expect(await page.getByLabel("Time of day").inputValue()).toBe("08:30");
  await page.getByLabel("Ceiling in USD").fill("0.020000000001");
  expect(await savedEdit(page)).toEqual({ max_cost_usd: "0.020000000001" });
  await page.getByText("$0.020000000001 a run").waitFor();
});
