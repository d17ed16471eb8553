import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { MAX_BATCH_BYTES } from "../../core/limits.ts";
import { CHAT, echo, fullFile, jsonl, outcomeOf, promptLines, submitFile } from "../support/batches.ts";
import { startCli, startDev } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { readyDataDir, scratchDir } from "../support/database.ts";
import { eventually, startGateway } from "../support/gateway.ts";
import { freePort } from "../support/processes.ts";
import { gated } from "../support/replies.ts";

const LINES = 10_000;

test("10,000 lines, with the stack killed twice, are each charged once and have their answers", async () => {
  const dir = readyDataDir();
  const flags = ["--data", dir, "--port", String(await freePort())];
  let dev = await startDev(flags);
  const [provider, { key, id }] = [await dev.offer({ reply: echo }), await dev.account("100")];
  const account = clientOf(dev.url, key);
  const batch = await submitFile(account, promptLines(provider.model, LINES));
  const cwd = scratchDir();
  const follower = startCli(["batch", batch.id], {
    cwd,
    env: { WAYBILL_URL: dev.url, WAYBILL_API_KEY: key },
  });
  for (const calls of [3000, 7000]) {
    await eventually(() => expect(provider.calls.length).toBeGreaterThan(calls), 150_000);
    await dev.group.signal("SIGKILL");
    expect(provider.calls.length).toBeLessThan(LINES);
    dev = await startDev(flags);
  }

  const ended = await outcomeOf(account, batch, 150_000);
  expect(await account.openai().batches.retrieve(batch.id)).toMatchObject({
    status: "completed",
    request_counts: { total: LINES, completed: LINES, failed: 0 },
    cost_usd: "0.2",
  });
  expect(
    ended.output.map(({ custom_id, response }) => [custom_id, response.body.choices[0].message.content]),
  ).toEqual(Array.from({ length: LINES }, (_, at) => [`line-${at + 1}`, `prompt ${at + 1}`]));
  // Only the five lines that were running at each kill can have reached the provider twice.
  expect(provider.calls.length).toBeLessThanOrEqual(LINES + 2 * 5);
  expect(await account.credits()).toMatchObject({ usage_pico: "200000000000", held_usd: "0" });
  await dev.expectReconciled();

  expect(await follower.ended).toBe(0);
  const saved = readFileSync(join(cwd, `${batch.id}.output.jsonl`), "utf8");
  expect(saved === jsonl(ended.output)).toBe(true);

  await dev.group.signal("SIGINT");
  const database = await openEmbedded(join(dir, "postgres"));
  const query = `select generation_id, amount_pico, receipt from ledger left join generations on id = generation_id
    where ledger.account_id = $1 and kind = 'charge'`;
  const [{ rows }] = await database.run([{ query, params: [id] }]);
  await database.close();
  const charges = ended.output.map(({ response, receipt }) => [response.request_id, "-20000000", receipt]);
  expect(rows.toSorted()).toEqual(charges.toSorted());
});

test("50,000 lines of 100 MB are taken in either form, and one more line or byte is not", async () => {
  // Made first: while this process is busy, it does not see an idle connection close.
  const model = "test/full";
  const file = fullFile(model);
  const inline = `{"requests":[${file.toString().trimEnd().replaceAll("\n", ",")}],"endpoint":"${CHAT}"}`;
  expect(file.length).toBe(MAX_BATCH_BYTES);
  const gateway = await startGateway();
  onTestFinished(gateway.stop);
  const [account] = [await gateway.account(), await gateway.offer({ model, reply: gated().reply })];

  const batch = await submitFile(account, file);
  expect(batch).toMatchObject({ status: "in_progress", request_counts: { total: 50_000 } });
  const stored = await account.openai().files.content(batch.input_file_id);
  expect(Buffer.from(await stored.arrayBuffer()).equals(file)).toBe(true);

  expect((await account.data("POST", "/api/v1/batches", inline)).request_counts.total).toBe(50_000);

  await expect(submitFile(account, Buffer.concat([file, Buffer.from("\n")]))).rejects.toThrow(
    /413 .* 100 MB/,
  );
  expect(await submitFile(account, promptLines(model, 50_001))).toMatchObject({
    status: "failed",
    errors: { data: [{ code: "too_many_lines", line: 50_001 }] },
  });
  // The refusal reaches a client that is still sending.
  const reader = await account.newKey({ scope: "read" });
  await expect(submitFile(reader, file)).rejects.toThrow(/403/);
});

test("an account has at most 100 unused files and running batches", async () => {
  const gateway = await startGateway();
  onTestFinished(gateway.stop);
  const { files } = (await gateway.account()).openai();
  const upload = () => files.create({ purpose: "batch", file: new File(["{}"], "a.jsonl") });
  for (let count = 1; count < 100; count++) await upload();
  const { id } = await upload();
  await expect(upload()).rejects.toThrow(/409 The account has 100/);
  await files.delete(id);
  expect((await upload()).bytes).toBe(2);
});
