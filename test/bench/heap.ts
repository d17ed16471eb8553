// The isolate's memory under loads that could exhaust it. An argument picks the cases whose names contain it.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../../cli/local/http.ts";
import { freePort } from "../support/processes.ts";
import { chunk, DONE, delta, json, ROLE, STOP, usage, whole } from "../support/replies.ts";
import { inspect, peakOf } from "./memory.ts";
import { model, withStack } from "./stack.ts";

const KB = 1024;
const MB = 1024 * KB;
const LIMIT_MB = 128;
const LARGEST = 16 * MB - KB;

const CHAT = "/v1/chat/completions";
/** The provider speaks OpenAI's dialect, so these are translated. */
const MESSAGES = "/v1/messages";
const RESPONSES = "/v1/responses";

/** Of so many bytes in UTF-8. One character beyond Latin-1 makes V8 keep two bytes for each of the rest. */
const TEXTS = {
  ascii: (bytes) => "word ".repeat(bytes / 5),
  chinese: (bytes) => "运单".repeat(bytes / 6),
  mixed: (bytes) => `${"word ".repeat(bytes / 5 - 1)}—`,
};

function bodyOf({ path = CHAT, text = "ascii", bytes = KB, turns = 1, stream = false, extra }) {
  const content = TEXTS[text](bytes / turns - 35);
  const messages = Array.from({ length: turns }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content,
  }));
  const prompt = path === RESPONSES ? { input: messages } : { messages, max_tokens: 100 };
  return Buffer.from(JSON.stringify({ model, stream, ...prompt, extra }));
}

const vectors = (count, embedding: unknown = Array(3072).fill(-0.012345678)) =>
  Array.from({ length: count }, (_, index) => ({ index, embedding }));

function councils({ bytes, extra = [] }) {
  const messages = [{ role: "user", content: TEXTS.mixed(bytes) }];
  const body = {
    model: undefined,
    models: Array(5).fill(model),
    judge: model,
    mode: "merge",
    messages,
    extra,
  };
  return { count: 8, legs: 5, path: "/api/v1/council", body };
}

const CASES = {
  "500 streams, 1 KB prompts": { count: 500, stream: true },
  "500 streams, 1 KB prompts, translated": { count: 500, stream: true, path: MESSAGES },
  "500 streams, 400 KB prompts, opened in turn": {
    count: 500,
    stream: true,
    bytes: 400 * KB,
    turns: 101,
    text: "mixed",
    inTurn: true,
  },
  "500 streams, 400 KB prompts, opened in turn, translated": {
    count: 500,
    stream: true,
    bytes: 400 * KB,
    turns: 101,
    text: "mixed",
    inTurn: true,
    path: MESSAGES,
  },
  "500 streams, 400 KB prompts, at once": {
    count: 500,
    stream: true,
    bytes: 400 * KB,
    turns: 101,
    text: "mixed",
  },
  "2,000 streams, 1 KB prompts": { count: 2000, stream: true },
  "A reader that stops, 40 MB to come": { stream: true, flood: 40 * MB },
  "50 readers that stop, 40 MB to come": { count: 50, stream: true, flood: 40 * MB },
  "One 16 MB request, ASCII": { bytes: LARGEST },
  "One 16 MB request, Chinese": { bytes: LARGEST, text: "chinese" },
  "One 16 MB request, mixed": { bytes: LARGEST, text: "mixed" },
  "One 16 MB request, mixed, no length": { bytes: LARGEST, text: "mixed", isChunked: true },
  "One 16 MB request, mixed, translated": { bytes: LARGEST, text: "mixed", path: MESSAGES },
  "One 16 MB request, mixed, streamed": { bytes: LARGEST, text: "mixed", stream: true },
  "One request of 200,000 turns, translated": { bytes: 9 * MB, turns: 200_001, path: RESPONSES },
  "Eight 16 MB requests, ASCII": { count: 8, bytes: LARGEST },
  "Eight 16 MB requests, mixed, translated": { count: 8, bytes: LARGEST, text: "mixed", path: MESSAGES },
  "Eight 16 MB requests, Chinese, no length": { count: 8, bytes: LARGEST, text: "chinese", isChunked: true },
  "Forty 2 MB requests, mixed": { count: 40, bytes: 2 * MB, text: "mixed" },
  "Forty requests of 490,000 empty objects": { count: 40, extra: Array(490_000).fill({}) },
  "Eight councils of five, 2 MB, mixed": councils({ bytes: 2 * MB - KB }),
  "Eight councils of five, 1.8 MB, mixed, with 70,000 objects": councils({
    bytes: 1.6 * MB,
    extra: Array(70_000).fill({}),
  }),
  "One 16 MB reply, mixed, translated": {
    path: MESSAGES,
    reply: () => whole({ content: TEXTS.mixed(LARGEST) }, usage(10, 5)),
  },
  "One 47 MB reply, ASCII": { reply: () => whole({ content: TEXTS.ascii(47 * MB) }, usage(10, 5)) },
  "One 47 MB reply of vectors": {
    path: "/v1/embeddings",
    body: { input: Array(1230).fill("a") },
    reply: () => json({ data: vectors(1230), usage: usage(10, 0) }),
  },
  "One 47 MB reply of vectors in base64": {
    path: "/v1/embeddings",
    body: { input: Array(2000).fill("a"), encoding_format: "base64" },
    reply: () =>
      json({ data: vectors(2000, Buffer.alloc(18 * KB, 1).toString("base64")), usage: usage(10, 0) }),
  },
  "Eight 16 MB replies, ASCII": {
    count: 8,
    reply: () => whole({ content: TEXTS.ascii(LARGEST) }, usage(10, 5)),
  },
};

/** Reads each request and keeps none of it. A stream gets its first word at once, and all else waits for `gate`. */
async function startProvider() {
  const provider = { load: null, gate: null, isOpen: false, waiting: 0 };
  const { url, close } = await listen(async (incoming, response) => {
    await finished(incoming.resume());
    const { stream, flood = 0, reply } = provider.load;
    if (stream)
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write(ROLE + delta({ content: "word" }));
    provider.waiting++;
    const event = delta({ content: TEXTS.ascii(KB) });
    for (let sent = 0; sent < flood && !provider.isOpen; sent += event.length)
      if (!response.write(event)) await once(response, "drain");
    await provider.gate;
    if (stream) response.end(STOP + chunk({ usage: usage(10, 5) }) + DONE);
    else (reply?.() ?? whole({ content: "word" }, usage(10, 5)))(response);
  });
  return Object.assign(provider, { url: `${url}/v1`, close });
}

/** Gives the reply at its headers, unread. */
async function post({ url, key }, { path = CHAT, isChunked }, body) {
  const headers = { authorization: `Bearer ${key}`, ...(!isChunked && { "content-length": body.length }) };
  const sent = request(url + path, { method: "POST", headers, agent: false });
  sent.write(body);
  return (await once(sent.end(), "response"))[0];
}

/** Sends a case's requests, lets `whileHeld` look once each is refused or with the provider, and counts their statuses. */
async function run(account, provider, load, whileHeld) {
  const { count = 1, legs = 1, inTurn, stream, flood } = load;
  const body = load.body ? Buffer.from(JSON.stringify({ model, ...load.body })) : bodyOf(load);
  let open: () => void;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  Object.assign(provider, { load, gate, isOpen: false, waiting: 0 });
  const statuses = [];
  const calls = [];
  for (let sent = 0; sent < count; sent++) {
    const head = post(account, load, body);
    calls.push(
      head.then(async (reply) => {
        statuses.push(reply.statusCode);
        if (flood) await gate;
        await finished(reply.resume());
      }),
    );
    if (inTurn) await head;
    // The listener's backlog is finite.
    else if (sent % 100 === 99) await sleep(100);
  }
  while (statuses.length + (stream ? 0 : provider.waiting / legs) < count) await sleep(50);
  await sleep(flood ? 3000 + count * 100 : 200);
  await whileHeld();
  provider.isOpen = true;
  open();
  await Promise.all(calls);
  const others = statuses.filter((status) => status !== 200 && status !== 503);
  if (others.length > 0) throw new Error(`a request got ${others[0]}`);
  return statuses.filter((status) => status === 200).length;
}

async function measure(account, provider, memory) {
  await run(account, provider, { count: 50 }, () => {});
  const idle = (await memory.live()).all.toFixed(0);
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}. Idle: ${idle} MB.\n`);
  console.log(
    `| | served | shed | MB held | MB at the peak | MB at the peak, with garbage | MB after | fits |\n${"| --- ".repeat(8)}|`,
  );
  for (const [name, load] of Object.entries(CASES)) {
    if (!name.includes(process.argv[2] ?? "")) continue;
    // The runtime lets go of the last case's requests a little after their replies.
    await sleep(2000);
    await memory.live();
    let [held, peak] = [0, 0];
    const measurePeak = async () => {
      const { all } = await memory.live();
      peak = Math.max(peak, all);
      return all;
    };
    const served = await memory.pausing(measurePeak, () =>
      run(account, provider, load, async () => {
        held = await measurePeak();
      }),
    );
    await sleep(2000);
    const after = (await memory.live()).all;
    const plain = run(account, provider, load, () => {});
    const [withGarbage] = await Promise.all([peakOf(memory.used, plain), plain]);
    const figures = [served, (load.count ?? 1) - served, held, peak, withGarbage.all, after];
    const cells = [name, ...figures.map((figure) => figure.toFixed(0)), peak <= LIMIT_MB ? "yes" : "no"];
    console.log(`| ${cells.join(" | ")} |`);
  }
}

const wrapper = readFileSync(new URL("heap-worker.js", import.meta.url), "utf8");
const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
process.on("exit", () => rmSync(dataDir, { recursive: true, force: true }));
const [provider, inspectorPort] = await Promise.all([startProvider(), freePort()]);
await withStack({ dataDir, inspectorPort, wrapper }, provider, async (account) => {
  const memory = await inspect(inspectorPort);
  await measure(account, provider, memory).finally(memory.close);
}).finally(provider.close);
