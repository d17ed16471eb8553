// How a batch's time grows with its lines, and the isolate's memory while 100 MB go in and out.
// "time" or "memory" runs only that half. With --collect, garbage is collected before each sample of memory.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHAT, echo, endOf, fullFile, promptLines, submitFile } from "../support/batches.ts";
import { freePort } from "../support/processes.ts";
import { startProvider } from "../support/provider.ts";
import { secondsOf, watcherOf } from "./memory.ts";
import { model, withStack } from "./stack.ts";

const ROUNDS = 3;

const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const provider = await startProvider({ reply: echo });

async function run(account, lines) {
  const batch = await endOf(account, await submitFile(account, lines), 600_000);
  if (batch.request_counts.completed !== lines.length) throw new Error(JSON.stringify(batch));
  provider.calls.length = 0;
  return batch;
}

async function download(account, fileId) {
  let bytes = 0;
  for await (const chunk of (await account.openai().files.content(fileId)).body) bytes += chunk.length;
  return bytes;
}

async function measureTime(account) {
  const whole = async (count) =>
    download(account, (await run(account, promptLines(model, count))).output_file_id);
  await whole(1000);
  const times = new Map([1000, 10_000].map((count) => [count, []]));
  for (let round = 0; round < ROUNDS; round++)
    for (const [count, seconds] of times) seconds.push(await secondsOf(() => whole(count)));
  const [small, large] = [...times].map(([count, seconds]) => {
    const sorted = seconds.toSorted((a, b) => a - b);
    console.log(`${count} lines, upload to download: ${sorted.map((one) => one.toFixed(1)).join(", ")} s`);
    return sorted[Math.floor(ROUNDS / 2)];
  });
  console.log(`ratio of the medians: ${(large / small).toFixed(1)}`);
}

async function measureMemory(account, port) {
  const { watch, close } = await watcherOf(port);
  const { files, batches } = account.openai();
  const file = fullFile(model);
  const made = {};
  await watch("idle", () => sleep(100));
  await watch("upload of 100 MB", async () => {
    made.file = await files.create({ purpose: "batch", file: new File([file], "full.jsonl") });
  });
  await watch("check of its 50,000 lines", async () => {
    made.batch = await batches.create({
      input_file_id: made.file.id,
      endpoint: CHAT,
      completion_window: "24h",
    });
  });
  await watch("cancelling them", async () => endOf(account, await batches.cancel(made.batch.id), 600_000));
  await watch("1,000 lines of 100 KB, each with a reply as long", async () => {
    made.batch = await run(account, promptLines(model, 1000, "x".repeat(104_000)));
  });
  await watch("download of those 100 MB", () => download(account, made.batch.output_file_id));
  close();
}

try {
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
  const only = process.argv[2];
  if (only !== "memory") await withStack({ dataDir }, provider, measureTime);
  const port = await freePort();
  if (only !== "time")
    await withStack({ dataDir, inspectorPort: port }, provider, (account) => measureMemory(account, port));
} finally {
  await provider.close();
  rmSync(dataDir, { recursive: true, force: true });
}
