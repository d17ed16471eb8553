// How a batch's time grows with its lines, and the isolate's memory while 100 MB go in and out.
// "time" or "memory" runs only that half. With --collect, garbage is collected before each sample of memory.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "undici";
import { startStack } from "../../cli/local/stack.ts";
import { CHAT, echo, endOf, fullFile, promptLines, submitFile } from "../support/batches.ts";
import { clientOf } from "../support/client.ts";
import { freePort } from "../support/processes.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";

const ROUNDS = 3;
const MB = 1024 * 1024;
const model = "bench";

const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const provider = await startProvider({ reply: echo });

async function withStack(inspectorPort, measure) {
  const quiet = { onProgress() {}, onLog() {} };
  const stack = await startStack({ port: 0, dataDir, variables: {}, inspectorPort, ...quiet });
  try {
    const admin = clientOf(stack.url, stack.adminToken);
    const pricing = { prompt: "0.000001", completion: "0.000002" };
    const models = [{ id: model, context_length: 1_000_000, max_output_tokens: 1000, pricing }];
    const spec = { dialect: "openai", base_url: provider.url, api_key: PROVIDER_KEY, models };
    await admin.data("PUT", "/admin/providers/bench", spec);
    const { key } = await admin.data("POST", "/admin/accounts", { credit_usd: "1000" });
    await measure(clientOf(stack.url, key));
  } finally {
    await stack.stop();
  }
}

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

async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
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

/** Asks V8, over the inspector's protocol, for the heap and the buffers outside it. */
async function inspect(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/core:user:waybill`);
  await once(socket, "open");
  const waiting = new Map();
  socket.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(data);
    waiting.get(id)?.(result);
  });
  const ask = (method) =>
    new Promise((resolve) => {
      const id = waiting.size + 1;
      waiting.set(id, resolve);
      socket.send(JSON.stringify({ id, method }));
    });
  return { ask, close: () => socket.close() };
}

async function measureMemory(account, port) {
  const { ask, close } = await inspect(port);
  const watch = async (name, work) => {
    let [heap, all, isOver] = [0, 0, false];
    const timing = secondsOf(work).finally(() => {
      isOver = true;
    });
    do {
      // A collection is not always answered while the isolate is busy.
      if (process.argv.includes("--collect"))
        await Promise.race([ask("HeapProfiler.collectGarbage"), sleep(500)]);
      const { usedSize, backingStorageSize } = await ask("Runtime.getHeapUsage");
      [heap, all] = [Math.max(heap, usedSize), Math.max(all, usedSize + backingStorageSize)];
      await sleep(20);
    } while (!isOver);
    const peaks = `heap ${(heap / MB).toFixed(0)} MB, with buffers ${(all / MB).toFixed(0)} MB`;
    console.log(`${name}: ${(await timing).toFixed(1)} s, peak ${peaks}`);
  };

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
  if (only !== "memory") await withStack(undefined, measureTime);
  const port = await freePort();
  if (only !== "time") await withStack(port, (account) => measureMemory(account, port));
} finally {
  await provider.close();
  rmSync(dataDir, { recursive: true, force: true });
}
