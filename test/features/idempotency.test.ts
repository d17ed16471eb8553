import { createHash, randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { verifyReceipt } from "../../sdk/index.ts";
import { unseal } from "../../services/keyring/envelope.ts";
import { Sealer } from "../../services/keyring/sealer.ts";
import { SPENDING } from "../support/callers/index.ts";
import { HELLO } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { probeOf } from "../support/probe.ts";
import {
  answer,
  breakOff,
  DONE,
  delta,
  error,
  gated,
  hang,
  ROLE,
  STOP,
  stream,
  usage,
} from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER });
const skip = (ms) => probeOf(gateway).skip(ms);

/** 10 prompt tokens at $1 a million, and 5 of answer at $2. */
const ONE_CALL = "20000000";
const MB = 1024 * 1024;

/** An account, a provider, and a way to send one request again and again under one key. */
async function setUp({ body = {}, credit, ...offer } = {}) {
  const [account, provider] = [await gateway.account(credit), await gateway.offer(offer)];
  const key = randomUUID();
  const init = (headers) => ({ headers: { "idempotency-key": key, ...headers } });
  return {
    account,
    provider,
    init,
    send: (more = {}, headers = {}) => account.chat(provider.model, { ...body, ...more }, init(headers)),
    spent: async () => (await account.credits()).usage_pico,
  };
}

function expectReplay(again, first) {
  const headersOf = ({ headers }) =>
    [...headers].filter(([name]) => !["content-length", "transfer-encoding", "date"].includes(name));
  expect([first.status, again.status]).toEqual([200, 200]);
  expect(again.bytes.equals(first.bytes)).toBe(true);
  expect(first.headers.has("idempotent-replayed")).toBe(false);
  expect(headersOf(again)).toEqual([...headersOf(first), ["idempotent-replayed", "true"]].sort());
}

async function guardRows(table) {
  const rows = [];
  for (const object of probeOf(gateway).allObjects()) {
    if (object.binding === "GUARDS" && (await object.tables()).includes(table))
      rows.push(...(await object.sql(`select * from ${table}`)));
  }
  return rows;
}

test("with the database, the objects and APP_SECRET, but not the caller's key, a reply cannot be opened", async () => {
  const { account, send } = await setUp();
  const { id, text } = await send();
  const { sealed } = (await guardRows("parts")).find((row) => row.id === `${id}:1`);
  const open = (secret) => new Sealer(secret, "idempotency").open(`${id} 1`, Buffer.from(sealed, "latin1"));
  expect(open(account.key).toString()).toBe(text);

  const { app_secret, admin_token } = gateway.stack.data.secrets;
  const rows = await gateway.db.sql("select name, sealed_key from service_keys");
  const service = rows.map(({ name, sealed_key }) =>
    unseal({ APP_SECRET: app_secret }, { kind: "service_key", id: name }, sealed_key),
  );
  const hexes = [createHash("sha256").update(account.key).digest("hex"), ...service];
  const known = [
    app_secret,
    admin_token,
    account.id,
    ...hexes,
    ...hexes.map((hex) => Buffer.from(hex, "hex")),
  ];
  expect(known).toHaveLength(9);
  for (const secret of known) expect(() => open(secret)).toThrow(/authenticate/);
});

test("the same request gives the same bytes and receipt, free, on every route", async () => {
  const [account, provider] = [await gateway.account(), await gateway.offer()];
  let chargedPico = 0n;
  for (const { name, path, body } of SPENDING) {
    const sent = body(provider.model);
    const send = () => account.request("POST", path, sent, { headers: { "idempotency-key": name } });
    const [first, again] = [await send(), await send()];
    expectReplay(again, first);
    const claims = await verifyReceipt(again.receipt, {
      keys: await gateway.anonymous.data("GET", "/.well-known/jwks.json"),
      salt: again.headers.get("x-receipt-salt"),
      request: JSON.stringify(sent),
      response: again.text,
    });
    chargedPico += BigInt(claims.cost_pico);
  }
  expect(provider.calls).toHaveLength(SPENDING.length);
  expect((await account.credits()).usage_pico).toBe(String(chargedPico));
});

test.each([false, true])("50 racing requests reach the provider once (stream: %s)", async (stream) => {
  const gate = gated();
  const { provider, send, spent } = await setUp({ reply: gate.reply, body: { stream } });
  const refused = [];
  const racing = Array.from({ length: 50 }, () => send().then((reply) => refused.push(reply) && reply));
  await eventually(() => expect(refused).toHaveLength(49));
  for (const { status, error } of refused)
    expect([status, error.type]).toEqual([409, "idempotency_in_progress"]);
  gate.open();
  const first = (await Promise.all(racing)).find(({ status }) => status === 200);
  for (const again of await Promise.all(Array.from({ length: 50 }, () => send()))) expectReplay(again, first);
  expect([provider.calls.length, await spent()]).toEqual([1, ONE_CALL]);
});

test("Retry-After grows with the time that the first call has run, up to 30 s", async () => {
  const gate = gated();
  const { provider, send } = await setUp({ reply: gate.reply });
  const first = send();
  await eventually(() => expect(provider.calls).toHaveLength(1));
  const waitAfter = (ms) => skip(ms).then(async () => Number((await send()).headers.get("retry-after")));
  const [early, later] = [await waitAfter(0), await waitAfter(10_000)];
  expect(early).toBeGreaterThanOrEqual(1);
  expect(later).toBeGreaterThanOrEqual(early + 10);
  expect(await waitAfter(MINUTE_MS)).toBe(30);
  gate.open();
  await first;
});

test("OpenAI's SDK waits out the 409 by itself", async () => {
  const gate = gated();
  const { account, provider, send, init, spent } = await setUp({ reply: gate.reply });
  const first = send();
  await eventually(() => expect(provider.calls).toHaveLength(1));
  const statuses = [];
  const client = account.openai().withOptions({
    maxRetries: 2,
    async fetch(...request) {
      const response = await fetch(...request);
      statuses.push(response.status);
      gate.open();
      return response;
    },
  });
  const { id } = await client.chat.completions.create({ model: provider.model, messages: HELLO }, init());
  expect([statuses[0], id, await spent()]).toEqual([409, (await first).id, ONE_CALL]);
});

describe("under a key that is in use", () => {
  test("another body, route or forwarded header is 422, and another spelling is not", async () => {
    const { account, provider, init } = await setUp();
    const body = {
      model: provider.model,
      max_tokens: 9,
      messages: [{ role: "user", content: "cut \ud83d" }],
    };
    const post = (path, sent, headers) => account.request("POST", path, sent, init(headers));
    const first = await post("/v1/messages", body);
    const respelt = {
      messages: [{ content: "cut \ud83d", role: "user" }],
      max_tokens: 9,
      model: provider.model,
    };
    expectReplay(await post("/v1/messages", JSON.stringify(respelt, null, 2)), first);
    for (const { status, headers } of [
      await post("/v1/messages", { ...body, max_tokens: 10 }),
      await post("/v1/chat/completions", body),
      await post("/v1/messages", body, { "anthropic-beta": "another" }),
    ])
      expect([status, headers.get("x-waybill-error")]).toEqual([422, "idempotency_key_reused"]);
    expect(provider.calls).toHaveLength(1);
  });

  test("another API key makes its own call, and a disabled one gets no replay", async () => {
    const { account, provider, init } = await setUp();
    const callers = [await account.newKey(), await account.newKey(), await gateway.account()];
    for (const caller of callers) await caller.chat(provider.model, {}, init());
    expect(provider.calls).toHaveLength(3);
    await account.data("PATCH", `/api/v1/keys/${callers[0].hash}`, { disabled: true });
    expect((await callers[0].chat(provider.model, {}, init())).error.type).toBe("key_disabled");
  });

  test("a replay needs no balance, and the reply was signed for what the cap allowed", async () => {
    const { account, provider, init, spent } = await setUp({
      reply: answer("Hi", usage(0, 10_000)),
      credit: "0.001",
    });
    const body = { model: provider.model, input: "Hello", max_output_tokens: 16, stream: true };
    const send = () => account.request("POST", "/v1/responses", body, init());
    const [first, again] = [await send(), await send()];
    expectReplay(again, first);
    expect(await gateway.claims(again.receipt)).toMatchObject({
      cost_pico: await spent(),
      uncovered_pico: "19000000000",
    });
    expect(again.chunks.map(({ sequence_number }) => sequence_number)).toEqual([...again.chunks.keys()]);
  });
});

test.each(["", "k".repeat(256)])("a key of the wrong length is refused", async (key) => {
  const { provider, send } = await setUp();
  const { status, error } = await send({}, { "idempotency-key": key });
  expect([status, provider.calls.length]).toEqual([400, 0]);
  expect(error.message).toContain(`1 to 255 characters, and has ${key.length}`);
});

describe("a call that ended with no charge frees its key", () => {
  test.each([false, true])("when the provider failed (stream: %s)", async (stream) => {
    const { provider, send, spent } = await setUp({ reply: error(500), body: { stream } });
    expect((await send()).status).toBe(502);
    provider.reply = answer();
    expectReplay(...[await send(), await send()].reverse());
    expect(await spent()).toBe(ONE_CALL);
  });

  test("when it was refused, and then for a corrected request too", async () => {
    const { send } = await setUp({ credit: "0.001" });
    const statuses = [
      await send({ model: "no/such" }),
      await send({ n: "x" }),
      await send(),
      await send({ max_tokens: 9 }),
    ];
    expect(statuses.map(({ status }) => status)).toEqual([404, 400, 402, 200]);
  });
});

describe("a stream that was charged for a part replays that part, with its error", () => {
  const PART = [ROLE, delta({ content: "Half" })];

  test("when the provider broke off", async () => {
    const { send } = await setUp({ reply: stream(...PART, breakOff), body: { stream: true } });
    const [first, again] = [await send(), await send()];
    expectReplay(again, first);
    expect([again.content, again.error.type]).toEqual(["Half", "provider_error"]);
  });

  test("when the caller left", async () => {
    const { account, provider, send, init } = await setUp({
      reply: stream(...PART, hang),
      body: { stream: true },
    });
    const leave = new AbortController();
    const body = { model: provider.model, messages: HELLO, stream: true };
    const response = await account.send("POST", "/v1/chat/completions", body, {
      ...init(),
      signal: leave.signal,
    });
    await response.body.getReader().read();
    leave.abort();
    await eventually(async () => expect((await send()).status).toBe(200));
    const { content, error, id } = await send();
    expect([content, error.type, id]).toEqual(["Half", "caller_left", response.headers.get("x-receipt-id")]);
    expect(provider.calls).toHaveLength(1);
  });
});

describe("a large reply", () => {
  const streamOf = (megabytes) =>
    stream(ROLE, ...Array(megabytes).fill(delta({ content: "x".repeat(MB) })), STOP, DONE);

  test.each([
    ["whole, of 9 MB", { reply: answer("x".repeat(9 * MB)) }],
    ["streamed, of 7 MB", { reply: streamOf(7), body: { stream: true } }],
  ])("%s, is replayed", async (_, how) => {
    const { send } = await setUp(how);
    expectReplay(...[await send(), await send()].reverse());
  });

  test("streamed, of over 8 MB, is replayed as its receipt and an error", async () => {
    const { provider, send } = await setUp({ reply: streamOf(8), body: { stream: true } });
    const [first, again] = [await send(), await send()];
    expect([first.isDone, first.content.length]).toEqual([true, 8 * MB]);
    expect(again).toMatchObject({
      status: 200,
      id: first.id,
      receipt: first.receipt,
      content: "",
      isDone: false,
    });
    expect(again.error).toMatchObject({ type: "reply_not_kept", message: expect.stringContaining("8 MB") });
    expect(again.headers.get("x-receipt")).toBe(first.receipt);
    expect(provider.calls).toHaveLength(1);
  });
});

describe("a Guard that cannot be reached", () => {
  test("at the start refuses the call before any hold", async () => {
    const { account, provider, send } = await setUp();
    const { status, error } = await send({}, { "x-sabotage": "claim fails" });
    expect([status, error.type, provider.calls.length]).toEqual([503, "guard_unavailable", 0]);
    expect(await account.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
  });

  test("at the end loses the stored reply, but a retry gets the receipt and is not charged", async () => {
    const { send, spent } = await setUp();
    const [first, again] = [await send({}, { "x-sabotage": "keep fails" }), await send()];
    expect([first.status, again.status, again.error.type]).toEqual([200, 410, "reply_not_kept"]);
    expect([again.receipt, await spent()]).toEqual([first.receipt, ONE_CALL]);
  });
});

describe("a Worker that dies", () => {
  const die = (send, question) => void send({}, { "x-sabotage": `${question} dies` }).catch(() => null);
  const claimsLike = async (condition) => (await guardRows("claims")).filter(condition).length;

  test.each([
    ["before ADMIT", "admit", 0, MINUTE_MS],
    ["before it stores the reply", "keep", 1, 11 * MINUTE_MS],
    ["between storing the reply and the charge", "settle", 1, 11 * MINUTE_MS],
  ])("%s blocks its key only until it is known to be dead", async (_, question, calls, deadAfterMs) => {
    const { account, provider, send, spent } = await setUp();
    const since = await skip(0);
    die(send, question);
    const isThere = ({ claimed_at, parts }) => claimed_at >= since && parts > 0 === (question === "settle");
    await eventually(async () =>
      expect([await claimsLike(isThere), provider.calls.length]).toEqual([1, calls]),
    );
    expect((await send()).status).toBe(409);

    await skip(deadAfterMs);
    const racing = await Promise.all(Array.from({ length: 10 }, () => send()));
    const [first, ...others] = racing.filter(
      ({ status, headers }) => status === 200 && !headers.has("idempotent-replayed"),
    );
    expect(others).toEqual([]);
    expectReplay(await send(), first);
    expect([provider.calls.length, await spent()]).toEqual([calls + 1, ONE_CALL]);
    expect((await account.credits()).held_usd).toBe("0");
  });

  test("after the charge leaves a reply that is replayed, however late the retry", async () => {
    const { provider, send, spent } = await setUp();
    const first = await send({}, { "x-sabotage": "confirm dies" });
    await skip(60 * MINUTE_MS);
    expectReplay(await send(), first);
    expect([provider.calls.length, await spent()]).toEqual([1, ONE_CALL]);
  });

  test("only in seeming, and wakes after its key was taken, is not charged", async () => {
    const gate = gated();
    const { provider, send, spent } = await setUp({ reply: gate.reply });
    const late = send();
    await eventually(() => expect(provider.calls).toHaveLength(1));
    provider.reply = answer();
    await skip(11 * MINUTE_MS);
    const second = await send();
    gate.open();
    expect((await late).status).toBe(503);
    expectReplay(await send(), second);
    expect(await spent()).toBe(ONE_CALL);
  });

  test("only in seeming, and is charged while a slow retry decides that it is dead, keeps its key", async () => {
    const { provider, send, spent } = await setUp();
    const since = await skip(0);
    const slow = send({}, { "x-sabotage": "admit stalls, confirm dies" });
    await eventually(async () => expect(await claimsLike(({ claimed_at }) => claimed_at >= since)).toBe(1));
    await skip(MINUTE_MS / 2);

    // Postgres finds no charge, and the first call runs to its end before the retry hears so.
    const { db } = gateway;
    const { run } = db;
    db.run = async (queries) => {
      const answers = await run(queries);
      if (!queries.some(({ query }) => query.includes('"generations"."id" ='))) return answers;
      db.run = run;
      await skip(MINUTE_MS);
      await slow;
      return answers;
    };
    expect((await send()).status).toBe(409);
    expectReplay(await send(), await slow);
    expect([provider.calls.length, await spent()]).toEqual([1, ONE_CALL]);
  });
});

test("a key lasts 24 hours from the first request, and then nothing of it is left", async () => {
  const { provider, send } = await setUp();
  const first = await send();
  await skip(DAY_MS - MINUTE_MS);
  expectReplay(await send(), first);
  await skip(MINUTE_MS);
  expect((await send({ temperature: 1 })).status).toBe(200);
  expect(provider.calls).toHaveLength(2);

  await skip(DAY_MS);
  const guards = probeOf(gateway)
    .allObjects()
    .filter(({ binding }) => binding === "GUARDS");
  expect(guards.length).toBeGreaterThan(10);
  for (const guard of guards) {
    await guard.ring();
    expect([await guard.tables(), await guard.alarm()]).toEqual([[], null]);
  }
});
