import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { writeRequest } from "../../core/ohttp/write-binary.ts";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { ObliviousError, obliviousFetch } from "../../sdk/oblivious-fetch.ts";
import { verifyingFetch } from "../../sdk/verifying-fetch.ts";
import { HELLO, readReply } from "../support/client.ts";
import { eventually } from "../support/gateway.ts";
import { CALLER_HEADERS, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { directOhttp, ONION_HEADER, sentBySdk } from "../support/ohttp.ts";
import { CHAT, useOhttpGateway } from "../support/ohttp-gateway.ts";
import { peerKeys, peerRequest } from "../support/ohttp-peer.ts";
import { probeOf } from "../support/probe.ts";
import { answer, DONE, delta, gated, pause, ROLE, STOP, stream, until } from "../support/replies.ts";

const PROBLEM = "https://iana.org/assignments/http-problem-types";
/** Of one key in the list, with its length. */
const KEY_BYTES = 43;

let url = "";
let account = null;
let relay = null;
const { gateway, skip, chat, models, claims } = useOhttpGateway((started) => {
  ({ url, account, relay } = started);
});

const runJob = async (name) => (await gateway.admin.data("POST", `/admin/jobs/${name}/run`)).counts;
const sealed = async (request, chunkBytes) => peerRequest((await peerKeys(url))[0], request, chunkBytes);
const replyTo = async (sent, to = relay.url) => readReply((await sent.open(await sent.post(to))).response);
const loggedKeys = () => gateway.db.sql("select sha256 from tlog_entries where kind = 'ohttp_key'");

test("keys are made at first use, once, and each is in the log with its day", async () => {
  expect([await runJob("ohttp-keys"), await loggedKeys()]).toEqual([{ made: 0 }, []]);
  const lists = await Promise.all([url, url, relay.url].map(peerKeys));
  expect(lists).toEqual([lists[0], lists[0], lists[0]]);
  expect([lists[0].length, (await loggedKeys()).length]).toEqual([2, 2]);
  for (const [ahead, config] of lists[0].entries()) {
    const day = Math.floor(Date.now() / DAY_MS) + ahead;
    expect(config.toString("hex")).toMatch(/^..0020.{64}000400010001$/);
    const sha256 = createHash("sha256").update(config).digest("hex");
    const { entry } = await gateway.anonymous.data("GET", `/tlog/lookup/${sha256}`);
    const [not_before, not_after, accepted_until] = [0, 1, 2].map((days) => (day + days) * 86_400);
    expect(JSON.parse(entry)).toMatchObject({
      kind: "ohttp_key",
      sha256,
      not_before,
      not_after,
      accepted_until,
    });
  }
});

describe("another client", () => {
  test.each([
    ["whole", 0, false],
    ["whole, for a stream", 0, true],
    ["in chunks", 50, false],
    ["in chunks, for a stream", 50, true],
  ])("is served %s, with no Date", async (_, chunkBytes, stream) => {
    const { model } = await gateway.offer();
    const reply = await replyTo(await sealed(chat(model, { stream }), chunkBytes));
    expect(reply.content).toBe("Hello there.");
    expect(await gateway.claims(reply.receipt)).toMatchObject({ model, cost_pico: "20000000" });
  });

  test("sees one size for short and long tokens, and for short and long answers", async () => {
    const words = ["a", "extraordinarily", "x".repeat(90)];
    const provider = await gateway.offer({
      reply: stream(ROLE, ...words.flatMap((content) => [delta({ content }), pause(60)]), STOP, DONE),
    });
    const sizesOf = async (...request) => {
      const sent = await sealed(...request);
      return (await sent.open(await sent.post(relay.url))).sizes;
    };
    const events = (await sizesOf(chat(provider.model, { stream: true }), 1000)).slice(1, -1);
    expect(events.length).toBeGreaterThan(1);
    expect(events.filter((size) => size % 512 !== 0)).toEqual([]);
    for (const word of words) {
      provider.reply = answer(word);
      expect(await sizesOf(chat(provider.model))).toEqual([2048]);
    }
  });
});

describe("the SDK's fetch", () => {
  test("streams to the openai SDK chunk by chunk, with a receipt that verifies", async () => {
    const [first, second] = [gated(), gated()];
    const steps = [
      delta({ content: "one" }),
      until(first.opened),
      delta({ content: "two" }),
      until(second.opened),
    ];
    const { model } = await gateway.offer({ reply: stream(ROLE, ...steps, STOP, DONE) });
    const receipts = [];
    const send = verifyingFetch({
      fetch: relay.fetch,
      onReceipt: ({ claims }) => receipts.push(claims.model),
    });
    const openai = new OpenAI({
      baseURL: `${gateway.url}/v1`,
      apiKey: account.key,
      fetch: send,
      maxRetries: 0,
    });
    const words = [];
    for await (const { choices } of await openai.chat.completions.create({
      model,
      messages: HELLO,
      stream: true,
    })) {
      const word = choices[0]?.delta.content;
      if (word) [first, second][words.push(word) - 1].open();
    }
    expect([words, receipts]).toEqual([["one", "two"], [model]]);
  });

  test("shows the relay no plaintext, and leaves none, nor an address or a request's key, in any store", async () => {
    const { model } = await gateway.offer({ reply: answer(marker("answer")) });
    const wire = [];
    const tapped = async (to, init) => {
      const reply = await fetch(to, { ...init, headers: { ...init.headers, ...CALLER_HEADERS } });
      const body = Buffer.from(await reply.clone().arrayBuffer());
      wire.push({
        sent: Buffer.from(init.body ?? []),
        body,
        headers: JSON.stringify([init.headers, ...reply.headers]),
      });
      return reply;
    };
    for (const [to, stream] of [
      [relay.url, true],
      [relay.url, false],
      [url, false],
    ]) {
      const request = chat(model, { stream, messages: [{ role: "user", content: marker("prompt") }] });
      expect((await readReply(await obliviousFetch({ relay: to, fetch: tapped })(request))).content).toBe(
        marker("answer"),
      );
    }
    const seen = wire.map(
      ({ sent, body, headers }) => sent.toString("latin1") + body.toString("latin1") + headers,
    );
    expect(placesWith({ ...seen }, [STEM, account.key, model, CHAT, "receipt"])).toEqual([]);
    const encs = wire.filter(({ sent }) => sent.length > 0).map(({ sent }) => sent.toString("hex", 7, 23));
    expect(encs).toHaveLength(3);
    expect(
      placesWith(await everythingKept(gateway), [
        STEM,
        CALLER_HEADERS["cf-connecting-ip"],
        relay.key,
        ...encs,
      ]),
    ).toEqual([]);
  });

  test("carries a large body and 48 KB of headers", async () => {
    const provider = await gateway.offer({ spec: { context_length: 2_000_000 } });
    const messages = [{ role: "user", content: "word ".repeat(200_000) }];
    const reply = await relay.fetch(
      chat(provider.model, { messages }, { "x-api-key": "k".repeat(48 * 1024) }),
    );
    expect((await readReply(reply)).content).toBe("Hello there.");
    expect(provider.calls[0].body.messages).toEqual(messages);
  });

  test("ends the provider's stream when its caller leaves, and the call is billed as cut short", async () => {
    const steps = Array.from({ length: 2000 }, () => [delta({ content: "word " }), pause(20)]).flat();
    const provider = await gateway.offer({ reply: stream(ROLE, ...steps, STOP, DONE) });
    const leave = new AbortController();
    const reply = await relay.fetch(chat(provider.model, { stream: true }), { signal: leave.signal });
    leave.abort();
    await expect(reply.text()).rejects.toMatchObject({ name: "AbortError" });
    await eventually(() => expect(provider.calls[0].wasCut).toBe(true));
    const generation = await eventually(() => account.generation(reply.headers.get("x-receipt-id")));
    expect(generation).toMatchObject({ cancelled: true, complete: false });
  });

  test("holds the provider back while its caller does not read", async () => {
    const event = delta({ content: "x".repeat(64 * 1024) });
    let written = 0;
    const steps = Array.from({ length: 1500 }, () => [event, () => written++]).flat();
    const provider = await gateway.offer({ reply: stream(ROLE, ...steps, STOP, DONE) });
    const reply = await relay.fetch(chat(provider.model, { stream: true }));
    for (let before = -1; written > before; await sleep(300)) before = written;
    expect(written).toBeLessThan(750);
    await reply.body.cancel();
    await eventually(() => expect(provider.calls[0].wasCut).toBe(true));
  });

  test("fails on a stream that lacks its final chunk", async () => {
    const { model } = await gateway.offer();
    const cutting = async (to, init) => {
      const reply = await fetch(to, init);
      // The final chunk is a zero, two bytes and a tag.
      return init.body ? new Response((await reply.arrayBuffer()).slice(0, -19), reply) : reply;
    };
    const reply = await directOhttp(gateway, { fetch: cutting })(chat(model, { stream: true }));
    await expect(reply.text()).rejects.toThrow(
      new ObliviousError("What the relay sent cannot be used: it is cut short."),
    );
  });

  test("sends nothing under a key until checkKey, which can read the log through it, has passed it", async () => {
    const provider = await gateway.offer();
    const statuses = [];
    async function checkKey(config, through) {
      const sha256 = createHash("sha256").update(config).digest("hex");
      if (statuses.push((await through(`${gateway.url}/tlog/lookup/${sha256}`)).status) === 1)
        throw new Error("distrusted");
    }
    const send = obliviousFetch({ relay: relay.url, checkKey });
    await expect(send(chat(provider.model))).rejects.toThrow("distrusted");
    expect(provider.calls).toHaveLength(0);
    await Promise.all([send(chat(provider.model)), send(chat(provider.model))]);
    expect([statuses, provider.calls.length]).toEqual([[200, 200], 2]);
  });

  test.each([
    ["the same key", 0, 0],
    ["tomorrow's after today's", 0, 1],
    ["today's after tomorrow's", 1, 0],
  ])("does not pay twice when a relay says that the key is stale, and gives %s", async (_, ...days) => {
    const provider = await gateway.offer();
    const lying = async (to, init) => {
      const reply = await fetch(to, init);
      if (init.body) return Response.json({ type: `${PROBLEM}#ohttp-key` }, { status: 400 });
      return new Response((await reply.arrayBuffer()).slice(days.shift() * KEY_BYTES), reply);
    };
    await expect(directOhttp(gateway, { fetch: lying })(chat(provider.model))).rejects.toThrow(
      ObliviousError,
    );
    expect(provider.calls).toHaveLength(1);
  });
});

describe("inside the encapsulation", () => {
  test("only the listed routes are served, whatever token is sent", async () => {
    const statusOf = async (line) => {
      const [method, path, token = account.key] = line.split(" ");
      const fields = [["authorization", `Bearer ${token}`]];
      const message = writeRequest(
        { method, scheme: "https", authority: "", path, fields },
        new Uint8Array(),
      );
      return (await replyTo(await sealed(Buffer.concat(message)))).status;
    };
    const open = [
      "GET /v1/models",
      "GET /api/v1/models?q=1",
      "GET /api/tags",
      "GET /.well-known/jwks.json",
      "GET /tlog/checkpoint",
      "GET /tlog/consistency/1",
      "GET /api/v1/attestation",
      "GET /api/v1/lanes/counts",
    ];
    const closed = [
      `GET /admin/relays ${gateway.admin.key}`,
      `GET /tlog/../admin/relays ${gateway.admin.key}`,
      "GET /api/v1/keys",
      "GET /api/v1/credits",
      "POST /tlog/cosignatures",
      `POST ${GATEWAY_PATH}`,
      "CONNECT /v1/models",
    ];
    expect(await Promise.all([...open, ...closed].map(statusOf))).toEqual([
      ...open.map(() => 200),
      ...closed.map(() => 404),
    ]);
  });

  test("every route of tokens, attestation, encrypted chat, lanes and the log's reads is reached", async () => {
    const { paths } = (await gateway.anonymous.request("GET", "/openapi.json")).json;
    const lines = Object.entries(paths)
      .flatMap(([path, methods]) => Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`))
      .filter((line) => /^GET \/tlog| \/api\/v1\/(tokens|attestation|e2ee|lanes)/.test(line));
    expect(lines).toEqual(
      expect.arrayContaining([
        ...Object.values(TOKEN_PATHS).map((path) => `POST ${path}`),
        "GET /tlog/cosigned",
        "POST /api/v1/e2ee/chat/completions",
      ]),
    );
    for (const line of lines) {
      const [method, path] = line.replace(/\{\w+\}/, "1").split(" ");
      // A wrong key, since the answer to none would make the issuer's keys, which is slow.
      const reply = await relay.fetch(gateway.url + path, { method, headers: { "x-api-key": "wrong" } });
      expect(await reply.text(), line).not.toContain("not served over Oblivious HTTP");
    }
  });

  test("the SDK sends every header that a call needs, and none that could join it to another", async () => {
    const { paths } = (await gateway.anonymous.request("GET", "/openapi.json")).json;
    const read = [CHAT, "/v1/messages", "/api/v1/e2ee/chat/completions"]
      .flatMap((path) => paths[path].post.parameters.filter((each) => each.in === "header"))
      .map(({ name }) => name.toLowerCase());
    expect(read).toEqual(expect.arrayContaining(["anthropic-beta", "x-e2ee-nonce", "idempotency-key"]));
    // A payment names a wallet, and none is asked for here.
    const payments = ["payment-signature", "payment-recovery", "x-payment"];
    const labels = ["traceparent", "http-referer", "x-title", "x-openrouter-title", ...payments];
    const wanted = new Set(
      [...read, "authorization", "x-api-key", "content-type"].filter((name) => !labels.includes(name)),
    );
    const telling = ["user-agent", "cookie", "session_id", "x-client-request-id", "baggage", ...labels];
    const headers = Object.fromEntries([...wanted, ...telling].map((name) => [name, "1"]));
    const { fields } = await sentBySdk(gateway.url + CHAT, { headers });
    expect(fields.map(([name]) => name).sort()).toEqual([...wanted, "date"].sort());
  });

  test("errors come back sealed, and a header that the route declares is read", async () => {
    const { model } = await gateway.offer();
    const errorOf = async (request) => (await replyTo(await sealed(request))).error;
    expect(await errorOf(chat(model, {}, { authorization: "Bearer no" }))).toMatchObject({
      type: "invalid_api_key",
    });
    expect((await errorOf(Buffer.from("GET / HTTP/1.1"))).message).toContain("is not binary HTTP");
    expect((await errorOf(chat(model, {}, { expect: "100-continue" }))).message).toContain("Expect");
    expect((await errorOf(chat(model, {}, { "x-waybill-lane": "fast" }))).param).toBe("X-Waybill-Lane");
    expect(
      (await errorOf(chat(model, {}, { "x-waybill-lane": "unlinkable", [ONION_HEADER]: "wrong" }))).type,
    ).toBe("lane_refused");
  });
});

describe("replays and damage", () => {
  test("20 racing copies of a request reach the provider once", async () => {
    const provider = await gateway.offer();
    const sent = await sealed(chat(provider.model));
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, copy) => replyTo(sent, copy % 4 ? relay.url : url)),
    );
    expect(replies.map(({ error }) => error?.type ?? "ok").sort()).toEqual([
      "ok",
      ...Array(19).fill("replayed"),
    ]);
    expect(provider.calls).toHaveLength(1);
  });

  test("a request that is cut short, altered or of another type neither runs nor uses up the true one", async () => {
    const provider = await gateway.offer();
    const sent = await sealed(chat(provider.model), 50);
    const before = (await claims()).length;
    const refusal = async (body, headers) => {
      const { status, json } = await readReply(await sent.post(url, headers, body));
      return [status, json.error?.type ?? json.type];
    };
    expect(await refusal(sent.body.subarray(0, -17))).toEqual([400, "invalid_request"]);
    expect(await refusal(sent.body.with(60, sent.body[60] ^ 1))).toEqual([400, `${PROBLEM}#ohttp-key`]);
    expect(await refusal(sent.body, { "content-type": "application/json" })).toEqual([
      415,
      "unsupported_media_type",
    ]);
    const tooLarge = Buffer.concat([sent.body, Buffer.alloc(19 * 2 ** 20)]);
    expect(await refusal(tooLarge)).toEqual([413, "body_too_large"]);
    expect([provider.calls.length, (await claims()).length]).toEqual([0, before]);
    expect((await replyTo(sent)).status).toBe(200);
  });

  test("a wrong Date gets the RFC's problem, and one from the future does not run when its time comes", async () => {
    const dated = (minutes) =>
      sealed(models({ date: new Date(Date.now() + minutes * MINUTE_MS).toUTCString() }));
    const [late, timely, early] = await Promise.all([-6, 0, 8].map(dated));
    const outcome = async (sent) => {
      const { json, status } = await replyTo(sent);
      return json.error?.type ?? json.type ?? status;
    };
    expect(await Promise.all([late, timely, early].map(outcome))).toEqual([
      `${PROBLEM}#date`,
      200,
      `${PROBLEM}#date`,
    ]);
    await probeOf(gateway).skip(8 * MINUTE_MS);
    expect(await Promise.all([timely, early].map(outcome))).toEqual([`${PROBLEM}#date`, "replayed"]);
    // The SDK's clock is now 8 minutes slow.
    const { relayed } = relay.counters;
    expect([(await relay.fetch(models())).status, relay.counters.relayed - relayed]).toEqual([200, 2]);
    await skip(0);
  });
});

test("a key serves its day and one more, then is destroyed, with the claims made under it", async () => {
  const [first, second] = await peerKeys(url);
  const underFirst = () => peerRequest(first, models());
  const undated = await underFirst();
  await replyTo(undated);
  await relay.fetch(models());
  const ringAll = () =>
    Promise.all(
      probeOf(gateway)
        .allObjects()
        .filter(({ binding }) => binding === "LIMITERS")
        .map((each) => each.ring()),
    );
  const keptKeys = async () => {
    await Promise.all([runJob("retention"), ringAll()]);
    return (await gateway.db.sql("select 1 from ohttp_keys where sealed_key is not null")).length;
  };

  await probeOf(gateway).skip(DAY_MS);
  expect([await runJob("ohttp-keys"), await runJob("ohttp-keys"), await keptKeys()]).toEqual([
    { made: 1 },
    { made: 0 },
    3,
  ]);
  expect(await peerKeys(url)).toEqual([second, expect.anything()]);
  expect([(await replyTo(await underFirst())).status, (await replyTo(undated)).error.type]).toEqual([
    200,
    "replayed",
  ]);

  await probeOf(gateway).skip(DAY_MS);
  const stale = await readReply(await (await underFirst()).post(url));
  expect([stale.status, stale.headers.get("content-type"), stale.json.type]).toEqual([
    400,
    "application/problem+json",
    `${PROBLEM}#ohttp-key`,
  ]);
  await eventually(async () => expect(await loggedKeys()).toHaveLength(4));
  expect([await keptKeys(), await claims()]).toEqual([3, []]);
  // The SDK still holds the first key, and its clock is two days slow.
  expect((await relay.fetch(models())).status).toBe(200);
});
