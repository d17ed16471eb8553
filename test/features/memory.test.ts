import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { obliviousFetch } from "../../sdk/oblivious-fetch.ts";
import { verifyingFetch } from "../../sdk/verifying-fetch.ts";
import { SPENDING } from "../support/callers/index.ts";
import { readReply } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import {
  answer,
  chunk,
  DONE,
  delta,
  gated,
  hang,
  json,
  STOP,
  stream,
  until,
  usage,
  whole,
} from "../support/replies.ts";

const KB = 1024;
const MB = 1024 * KB;
const CHAT = "/v1/chat/completions";

// A request with `x-drop` is given no `waitUntil`, and ends at the word. The platform then runs no more of it.
// Between `/hurry` and `/calm`, a wait of minutes takes two seconds.
const wrapper = PROBE_WRAPPER.replace(
  "async fetch(request, env, lifetime) {",
  `$&
    if (request.url.endsWith("/drop")) return new Response((globalThis.isDropping = "yes"));
    if (request.url.endsWith("/hurry")) {
      const patiently = setTimeout;
      globalThis.setTimeout = (work, ms) => patiently(work, ms >= 120_000 ? 2000 : ms);
      globalThis.calmDown = () => (globalThis.setTimeout = patiently);
      return new Response();
    }
    if (request.url.endsWith("/calm")) return new Response(void globalThis.calmDown());
    if (request.headers.has("x-drop")) {
      built.default.fetch(request, env, { waitUntil() {} });
      while (!globalThis.isDropping) await scheduler.wait(10);
      return new Response();
    }`,
);

const gateway = useGateway({ wrapper, variables: { OHTTP_ADDRESS_RPM: "100000" } });
const world = {};
const sockets = [];
const gates = [];

beforeAll(async () => {
  world.quick = await gateway.offer();
  world.account = await gateway.account("1000");
});

// So each test also shows that what it held has been given back.
afterEach(async () => {
  for (const open of gates.splice(0)) open();
  for (const socket of sockets.splice(0)) socket.destroy();
  await eventually(async () => {
    const { status } = await post(largest(world.quick.model));
    // A request that the platform dropped gives nothing back until its lease is over.
    if (status === 503 && world.mayHaveDropped) await probeOf(gateway).skip(31_000);
    expect(status).toBe(200);
  });
  world.mayHaveDropped = false;
  world.quick.calls.length = 0;
});

const chat = (model, content, more = {}) =>
  JSON.stringify({ model, messages: [{ role: "user", content }], ...more });
const sized = (model, bytes, more) => chat(model, "x".repeat(bytes - chat(model, "", more).length), more);
/** The dash doubles the heap that its text needs, so this fits only in an isolate that is nearly idle. */
const largest = (model, more) => chat(model, `${"x".repeat(16 * MB - 200)}—`, more);
/** Under 2 MB as text, and over 50 MB once parsed. */
const parameters = { type: "object", properties: {}, examples: Array(490_000).fill({}) };
const MANY_OBJECTS = { tools: [{ type: "function", function: { name: "f", parameters } }] };
const post = (body, account = world.account, init = {}) => account.request("POST", CHAT, body, init);

/** Leaves a call waiting for its provider. */
async function occupy(body = largest) {
  const { open, reply } = gated();
  const provider = await gateway.offer({ reply });
  gates.push(open);
  const call = post(body(provider.model));
  await eventually(() => expect(provider.calls).toHaveLength(1));
  return async () => {
    open();
    expect((await call).status).toBe(200);
  };
}

/** A request whose body or reply the test moves by hand. */
function begin(path, headers) {
  const sent = request(gateway.url + path, { method: "POST", headers, agent: false });
  sockets.push(sent.on("error", () => {}));
  const reply = new Promise((resolve) => sent.on("response", resolve));
  return { sent, reply, write: (bytes) => new Promise((resolve) => sent.write(bytes, resolve)) };
}

const keyed = (account, length) => ({ authorization: `Bearer ${account.key}`, "content-length": length });

test("beside the largest request, every route sheds a large one in its own dialect, and serves a small one", async () => {
  const account = await gateway.account();
  const finish = await occupy();
  for (const { path, body, dialect, name } of SPENDING) {
    const shed = await account.request("POST", path, body(world.quick.model, "x".repeat(7 * MB)));
    expect([name, shed.status, shed.headers.get("x-waybill-error")]).toEqual([name, 503, "overloaded"]);
    expect(shed.headers.get("retry-after")).toMatch(/^[1-4]$/);
    const message = expect.stringMatching(/too little free memory.*Nothing was charged/);
    const shapes = { ollama: message, anthropic: { type: "api_error", code: "overloaded", message } };
    expect(shed.json).toMatchObject({ error: shapes[dialect] ?? { type: "overloaded", message } });
  }
  expect(world.quick.calls).toEqual([]);
  expect(await account.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
  for (const more of [{}, { stream: true }])
    expect((await post(sized(world.quick.model, 20 * KB, more), account)).content).toBe("Hello there.");
  await finish();
});

test("a body with no length, one with an Idempotency-Key, and a small one that parses large are shed too", async () => {
  const finish = await occupy((model) => sized(model, 16 * MB));
  const { model } = world.quick;
  const headers = { authorization: `Bearer ${world.account.key}` };
  const init = { method: "POST", body: new Blob([largest(model)]).stream(), duplex: "half", headers };
  expect((await readReply(await fetch(gateway.url + CHAT, init))).error.type).toBe("overloaded");

  const objects = chat(model, "Hello", MANY_OBJECTS);
  const retriable = { headers: { "idempotency-key": "shed-once" } };
  expect((await post(objects)).error.type).toBe("overloaded");
  expect((await post(objects, world.account, retriable)).error.type).toBe("overloaded");
  expect((await post(sized(model, objects.length))).status).toBe(200);
  await finish();
  expect((await post(objects, world.account, retriable)).status).toBe(200);

  // A replay makes no call, but parses its request all the same.
  const finishAgain = await occupy((model) => sized(model, 16 * MB));
  expect((await post(objects, world.account, retriable)).error.type).toBe("overloaded");
  await finishAgain();
});

test("shedding is logged at once, and then as a sum every ten seconds", async () => {
  const finish = await occupy();
  const logged = () => gateway.logs.filter((line) => line.includes("requests_shed")).map(JSON.parse);
  const shed = async () => expect((await post(sized(world.quick.model, 7 * MB))).status).toBe(503);
  await probeOf(gateway).skip(10_000);
  await shed();
  const before = await eventually(() => {
    expect(logged()).not.toEqual([]);
    return logged().length;
  });
  await shed();
  await shed();
  await probeOf(gateway).skip(10_000);
  await shed();
  await eventually(() => expect(logged().at(-1)).toEqual({ event: "requests_shed", requests: 3 }));
  expect(logged().length).toBeLessThanOrEqual(before + 2);
  await finish();
});

test("a request that has paid for one call is not shed at its next", async () => {
  const { open, reply } = gated(answer("not JSON"));
  const provider = await gateway.offer({ reply });
  const checked = { json_check: "repair", response_format: { type: "json_object" } };
  const call = post(sized(provider.model, MB, checked));
  await eventually(() => expect(provider.calls).toHaveLength(1));
  // Beside the first, this is let in though it takes all the room that large requests have.
  const finish = await occupy((model) => chat(model, `${"x".repeat(13 * MB)}—`, MANY_OBJECTS));
  expect((await post(sized(world.quick.model, MB))).status).toBe(503);
  open();
  expect((await call).headers.get("x-waybill-not-repaired")).toBeNull();
  expect(provider.calls).toHaveLength(2);
  await finish();
});

test("a council whose copies for its members would not fit even alone is refused, and a long one is served", async () => {
  const { model } = world.quick;
  const council = (fields) =>
    world.account.request("POST", "/api/v1/council", {
      models: Array(5).fill(model),
      judge: model,
      mode: "merge",
      ...fields,
    });
  const messages = Array(60_000).fill({ role: "user", content: "—" });
  expect(await council({ messages: messages.slice(0, 1), parameters })).toMatchObject({
    status: 413,
    error: { message: expect.stringContaining("limit of 12 MB") },
  });
  expect(world.quick.calls).toEqual([]);
  expect((await council({ messages })).status).toBe(200);
});

test("a council's requests stay counted while its members answer", async () => {
  const { open, reply } = gated();
  gates.push(open);
  const { model, calls } = await gateway.offer({ reply });
  const council = world.account.request("POST", "/api/v1/council", {
    models: Array(5).fill(model),
    judge: model,
    mode: "merge",
    messages: [{ role: "user", content: "x".repeat(2 * MB - KB) }],
  });
  await eventually(() => expect(calls).toHaveLength(5));
  // Its body and its calls claim 22 MB, its copies of their requests 30, and the judge's plan 4. This needs 18 of the 72.
  expect((await post(sized(world.quick.model, 4.5 * MB))).status).toBe(503);
  open();
  expect((await council).status).toBe(200);
});

test("the vectors of small RAG requests are counted before they are paid for, and until they have been read", async () => {
  const embedding = Buffer.alloc(12 * KB, 1).toString("base64");
  const vectors = gated((response, { input }) =>
    json({ data: input.map((_, index) => ({ index, embedding })), usage: usage(96, 0) })(response),
  );
  const answers = gated();
  gates.push(vectors.open, answers.open);
  const embedder = await gateway.offer({ reply: vectors.reply });
  const answerer = await gateway.offer({ reply: answers.reply });
  const body = {
    model: answerer.model,
    embedding_model: embedder.model,
    question: "Which?",
    documents: [Array(479).fill("word ".repeat(30)).join("\n\n")],
    passage_chars: 200,
  };
  const ask = () => world.account.request("POST", "/api/v1/rag", body);
  const bodies = [true, true, false].map((include_bytes) => JSON.stringify({ ...body, include_bytes }));
  const unread = bodies.map(({ length }) => begin("/api/v1/rag", keyed(world.account, length)));
  for (const [at, { sent }] of unread.entries()) {
    sent.end(bodies[at]);
    await eventually(() => expect(embedder.calls).toHaveLength(5 * (at + 1)));
  }
  // Each has 7.5 MB of vectors to come, and claims three times that.
  expect((await ask()).error).toMatchObject({
    type: "overloaded",
    message: expect.stringContaining("Nothing was charged"),
  });
  vectors.open();
  await eventually(() => expect(answerer.calls).toHaveLength(3));
  expect([(await ask()).status, embedder.calls.length]).toEqual([503, 15]);
  answers.open();
  const replies = await Promise.all(unread.map(({ reply }) => reply));
  expect((await post(largest(world.quick.model))).status).toBe(503);
  for (const reply of replies) expect(JSON.parse(await text(reply)).data.legs).toHaveLength(6);
});

test("of six of the largest requests at once, one is served and the rest are shed", async () => {
  const { open, reply } = gated();
  const provider = await gateway.offer({ reply });
  const body = largest(provider.model);
  const statuses = [];
  const calls = Array.from({ length: 6 }, async () => statuses.push((await post(body)).status));
  await eventually(() => expect(statuses).toHaveLength(5));
  open();
  await Promise.all(calls);
  expect(statuses).toEqual([503, 503, 503, 503, 503, 200]);
  expect(provider.calls).toHaveLength(1);
});

test("a stream lets go of its prompt once it has begun, and not before", async () => {
  const [first, last] = [gated(), gated()];
  const ending = [STOP, chunk({ usage: usage(10, 5) }), DONE];
  const steps = [until(first.opened), delta({ content: "Hello" }), until(last.opened), ...ending];
  const provider = await gateway.offer({ reply: stream(...steps) });
  const streaming = world.account.send("POST", CHAT, largest(provider.model, { stream: true }));
  await eventually(() => expect(provider.calls).toHaveLength(1));
  expect((await post(largest(world.quick.model))).status).toBe(503);
  first.open();
  await eventually(async () => expect((await post(largest(world.quick.model))).status).toBe(200));
  last.open();
  expect(await readReply(await streaming)).toMatchObject({ content: "Hello", isDone: true });
});

test("large replies that come together are all delivered, and one that is not read stays counted", async () => {
  const content = "y".repeat(24 * MB);
  const { open, reply } = gated(whole({ content }, usage(10, 5)));
  const provider = await gateway.offer({ reply });
  const calls = Array.from({ length: 3 }, () => world.account.chat(provider.model));
  await eventually(() => expect(provider.calls).toHaveLength(3));
  open();
  for (const served of await Promise.all(calls)) {
    expect(served.content === content).toBe(true);
    expect(served.headers.get("content-length")).toBe(String(served.bytes.length));
  }

  const body = chat(provider.model, "Hello");
  const slow = begin(CHAT, keyed(world.account, body.length));
  slow.sent.end(body);
  const unread = await slow.reply;
  expect((await post(largest(world.quick.model))).status).toBe(503);
  expect(JSON.parse(await text(unread)).choices[0].message.content === content).toBe(true);
});

test("a large list of vectors arrives whole, under its receipt, and again for its idempotency key", async () => {
  const embedding = Array.from({ length: 3072 }, (_, at) => at / 7);
  const data = Array.from({ length: 100 }, (_, index) => ({ object: "embedding", index, embedding }));
  const provider = await gateway.offer({ reply: json({ data, usage: usage(100, 0) }) });
  const body = JSON.stringify({ model: provider.model, input: Array(100).fill("a") });
  const headers = { authorization: `Bearer ${world.account.key}`, "idempotency-key": "vectors" };
  const ask = () => verifyingFetch()(`${gateway.url}/v1/embeddings`, { method: "POST", headers, body });
  const first = await (await ask()).text();
  expect(first.length).toBeGreaterThan(4 * MB);
  expect(JSON.stringify(JSON.parse(first).data) === JSON.stringify(data)).toBe(true);
  expect([(await (await ask()).text()) === first, provider.calls.length]).toEqual([true, 1]);
});

test("a stream that has ended does not wait for ever for a caller that has stopped reading", async () => {
  const steps = Array(400).fill(delta({ content: "y".repeat(64 * KB) }));
  const options = { timeout_ms: 5000, first_token_timeout_ms: 5000 };
  const provider = await gateway.offer({ reply: stream(...steps, hang), options });
  const account = await gateway.account();
  await fetch(`${gateway.url}/hurry`);
  onTestFinished(() => fetch(`${gateway.url}/calm`));
  // A response keeps its text, to repeat it at its end.
  const body = JSON.stringify({ model: provider.model, input: "Hello", stream: true });
  const unread = begin("/v1/responses", keyed(account, body.length));
  unread.sent.end(body);
  expect((await unread.reply).statusCode).toBe(200);
  await eventually(async () => expect((await account.credits()).usage_pico).not.toBe("0"));
  await eventually(async () => expect((await post(largest(world.quick.model))).status).toBe(200));
});

test("a slow reply of several calls does not wait for ever for its reader either", async () => {
  const { open, reply } = gated(whole({ content: "y".repeat(12 * MB) }, usage(10, 5)));
  gates.push(open);
  const first = await gateway.offer({ reply });
  const second = await gateway.offer({ model: first.model, reply });
  const body = chat(first.model, "Hello", { providers: [first.id, second.id] });
  const unread = begin("/api/v1/dual", keyed(world.account, body.length));
  unread.sent.end(body);
  const begun = await unread.reply;
  await fetch(`${gateway.url}/hurry`);
  onTestFinished(() => fetch(`${gateway.url}/calm`));
  open();
  await eventually(async () => expect((await world.account.credits()).held_usd).toBe("0"));
  await eventually(async () => expect((await post(largest(world.quick.model))).status).toBe(200));
  const received = await text(begun);
  expect([begun.statusCode, received.trimStart().slice(0, 8)]).toEqual([200, '{"data":']);
  expect(() => JSON.parse(received)).toThrow(SyntaxError);
});

test("a length that is only promised takes no room", async () => {
  for (let opened = 0; opened < 20; opened++) await begin(CHAT, keyed(world.account, 16 * MB)).write("{");
  expect((await post(largest(world.quick.model))).status).toBe(200);
});

test("strangers who stall their uploads have a share, and callers with a key have the rest", async () => {
  world.mayHaveDropped = true;
  const filler = Buffer.alloc(6 * MB, " ");
  const stalled = Array.from({ length: 14 }, () =>
    begin("/api/v1/receipts/verify", { "content-length": filler.length + 1 }),
  );
  for (const { write } of stalled) await write(filler);
  expect((await post(sized(world.quick.model, 8 * MB))).status).toBe(200);
  const oblivious = obliviousFetch({ relay: gateway.url + GATEWAY_PATH });
  const headers = { authorization: `Bearer ${world.account.key}` };
  const small = await oblivious(gateway.url + CHAT, {
    method: "POST",
    headers,
    body: chat(world.quick.model, "Hello"),
  });
  expect(small.status).toBe(200);

  for (const { sent } of stalled) sent.end(" ");
  const statuses = await Promise.all(stalled.map(async ({ reply }) => (await reply).statusCode));
  // Three fit in 20 MB, and are then found not to be JSON.
  expect(statuses.filter((status) => status === 400).length).toBeLessThanOrEqual(4);
  expect(new Set(statuses)).toEqual(new Set([400, 503]));
});

test("a body that is still arriving after two minutes is refused by name", async () => {
  const { write, sent, reply } = begin(CHAT, keyed(world.account, 14 * MB));
  await write(Buffer.alloc(13 * MB, " "));
  await probeOf(gateway).skip(121_000);
  sent.end(Buffer.alloc(MB, " "));
  const refusal = await reply;
  expect(refusal.statusCode).toBe(408);
  expect(JSON.parse(await text(refusal)).error).toMatchObject({
    type: "body_too_slow",
    message: expect.stringContaining("within 2 minutes"),
  });
});

test("a caller that leaves in the middle of its body, its stream or its reply leaves nothing behind", async () => {
  world.mayHaveDropped = true;
  const upload = begin(CHAT, keyed(world.account, 16 * MB));
  await upload.write(Buffer.alloc(15 * MB, " "));
  upload.sent.destroy();

  const endless = await gateway.offer({ reply: stream(delta({ content: "Hello" }), hang) });
  const long = await gateway.offer({ reply: answer("y".repeat(24 * MB)) });
  for (const body of [sized(endless.model, MB, { stream: true }), chat(long.model, "Hello")]) {
    const call = begin(CHAT, keyed(world.account, body.length));
    call.sent.end(body);
    await once(await call.reply, "data");
    call.sent.destroy();
  }
  await eventually(async () => expect((await world.account.credits()).held_usd).toBe("0"));
});

test("a request that the platform drops keeps its room only until its lease is over", async () => {
  const provider = await gateway.offer({ reply: hang });
  const dropped = post(largest(provider.model), await gateway.account(), { headers: { "x-drop": "yes" } });
  await eventually(() => expect(provider.calls).toHaveLength(1));
  await fetch(`${gateway.url}/drop`);
  await dropped;
  await eventually(() => expect(provider.calls[0].wasCut).toBe(true));
  const large = sized(world.quick.model, 7 * MB);
  expect((await post(large)).status).toBe(503);
  await probeOf(gateway).skip(31_000);
  expect((await post(large)).status).toBe(200);
});

test("a call that outlasts a lease keeps its room", async () => {
  const finish = await occupy();
  await probeOf(gateway).skip(31_000);
  await eventually(async () => expect((await post(sized(world.quick.model, 7 * MB))).status).toBe(503));
  await finish();
});

test("calls that are refused or fail give their room back", async () => {
  const broke = await gateway.account("0");
  const failing = await gateway.offer({ reply: (response) => response.destroy() });
  expect((await post(largest(world.quick.model), broke)).status).toBe(402);
  expect((await post(largest(failing.model))).status).toBe(502);
  expect((await post(largest(failing.model, { stream: true }))).status).toBe(502);
  expect((await post(largest(world.quick.model).slice(1))).status).toBe(400);
});

test("a large reply that breaks off holds no room while the next provider is asked", async () => {
  const broken = await gateway.offer({
    reply(response) {
      response.writeHead(200, { "content-type": "application/json", "content-length": 20 * MB });
      response.write(Buffer.alloc(MB, " "), () => response.socket.end());
    },
  });
  const { open, reply } = gated();
  gates.push(open);
  const next = await gateway.offer({ model: broken.model, reply });
  const call = world.account.chat(broken.model, { provider: { order: [broken.id, next.id] } });
  await eventually(() => expect(next.calls).toHaveLength(1));
  expect((await post(largest(world.quick.model))).status).toBe(200);
  open();
  expect([(await call).status, broken.calls.length]).toEqual([200, 1]);
});

test("the largest request is served over Oblivious HTTP too", async () => {
  const oblivious = obliviousFetch({ relay: gateway.url + GATEWAY_PATH });
  const init = { method: "POST", headers: { authorization: `Bearer ${world.account.key}` } };
  const reply = await oblivious(gateway.url + CHAT, { ...init, body: largest(world.quick.model) });
  expect((await readReply(reply)).content).toBe("Hello there.");
});

test("a large reply by Oblivious HTTP stays counted until it has been read", async () => {
  const content = "y".repeat(30 * MB);
  const { model } = await gateway.offer({ reply: whole({ content }, usage(10, 5)) });
  let whileUnread = null;
  async function slowRelay(url, init) {
    const outer = await fetch(url, init);
    if (init?.method === "POST") whileUnread = await post(largest(world.quick.model));
    return outer;
  }
  const oblivious = obliviousFetch({ relay: gateway.url + GATEWAY_PATH, fetch: slowRelay });
  const init = { method: "POST", headers: { authorization: `Bearer ${world.account.key}` } };
  const reply = await readReply(await oblivious(gateway.url + CHAT, { ...init, body: chat(model, "Hello") }));
  expect([whileUnread.status, reply.content === content]).toEqual([503, true]);
});
