import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { HELLO } from "../support/client.ts";
import { eventually, PRICING, startGateway, useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import {
  answer,
  breakOff,
  DONE,
  data,
  error,
  hang,
  json,
  ROLE,
  STOP,
  stream,
  usage,
  whole,
} from "../support/replies.ts";

const gateway = useGateway();

const DEAR = { pricing: { prompt: "0.00001", completion: "0.00002" } };
const BY_PRICE = { provider: { sort: "price" } };

/** Two providers of one model. Sorted by price, `first` is tried first. */
async function pair(first = {}, second = {}) {
  const cheap = await gateway.offer(first);
  return {
    model: cheap.model,
    first: cheap,
    second: await gateway.offer({ model: cheap.model, ...second, spec: { ...DEAR, ...second.spec } }),
  };
}

const servedBy = async (reply) => (await gateway.claims(reply.receipt)).provider;

const EITHER_WAY = [
  ["429", error(429), "rate_limited"],
  ["500", error(500), "server_error"],
  ["503 with a page of HTML", (response) => response.writeHead(503).end("<h1>Down</h1>"), "server_error"],
  ["401", error(401), "unauthorized"],
  ["404", error(404), "not_found"],
  ["an empty account", error(429, "quota", {}, "insufficient_quota"), "out_of_credit"],
  [
    "a redirect",
    (response) => response.writeHead(307, { location: "/v1/chat/completions" }).end(),
    "redirected",
  ],
  ["a dropped connection", (response) => response.destroy(), "connection_failed"],
  ["an empty 200", (response) => response.end(), "empty_reply"],
];

const FAILURES = [
  ...[false, true].flatMap((stream) => EITHER_WAY.map((failure) => [stream, ...failure])),
  [false, "an error under 200", json({ error: { message: "no" } }), "error_in_reply"],
  [false, "no choices", json({ choices: [], usage: usage(9, 0) }), "empty_reply"],
  [false, "a message with nothing in it", whole({ content: "" }, usage(9, 0)), "empty_reply"],
  [false, "half a body", stream('{"choices":[', breakOff), "connection_failed"],
  [false, "HTML under 200", (response) => response.end("<html>"), "malformed_reply"],
  [false, "silence", hang, "timeout"],
  [true, "a JSON error under 200", json({ error: { message: "no" } }), "malformed_reply"],
  [
    true,
    "a role and then an error event",
    stream(ROLE, data({ error: { message: "no" } })),
    "error_in_reply",
  ],
  [true, "a role and then a dropped connection", stream(ROLE, breakOff), "connection_failed"],
  [true, "a role, a finish and no content", stream(ROLE, STOP, DONE), "empty_reply"],
  [true, "silence", hang, "first_token_timeout"],
  [true, "a role and then silence", stream(ROLE, hang), "first_token_timeout"],
];

test.each(FAILURES)(
  "stream: %s; %s falls back unseen, and only the second provider is paid",
  async (stream, _name, reply, code) => {
    const options = { timeout: { timeout_ms: 300 }, first_token_timeout: { first_token_timeout_ms: 300 } }[
      code
    ];
    const { model, first, second } = await pair({ reply, options });
    const account = await gateway.account();
    const answered = await account.chat(model, { stream, ...BY_PRICE });

    expect(answered).toMatchObject({ status: 200, content: "Hello there.", error: undefined });
    expect(answered.text).not.toContain(`"${first.id}"`);
    expect(first.calls).toHaveLength(1);
    expect(await account.generation(answered.id)).toMatchObject({
      cost_pico: "200000000",
      attempts: [
        { provider: first.id, code },
        { provider: second.id, code: "ok" },
      ],
    });
  },
);

describe.each([false, true])("when every provider fails (stream: %s)", (stream) => {
  test("the status is true, the call is free, and four are tried at most", async () => {
    const { model } = await gateway.offer({ reply: error(500, "it said SECRET-WORDS") });
    for (let more = 0; more < 5; more++)
      await gateway.offer({ model, reply: error(500, "it said SECRET-WORDS") });
    const account = await gateway.account();
    const reply = await account.chat(model, { stream });

    expect(reply).toMatchObject({ status: 502, error: { type: "provider_error", code: "provider_error" } });
    expect(reply.error.message).toContain("Nothing was charged");
    const { generation_id: id } = reply.error.metadata;
    const generation = await account.generation(id);
    expect(generation.attempts.map(({ code }) => code)).toEqual(Array(4).fill("server_error"));
    expect(JSON.stringify([reply.json, generation])).not.toContain("SECRET-WORDS");
    expect((await account.request("GET", `/api/v1/receipts/${id}`)).status).toBe(404);
    expect(await account.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
  });

  test("a provider's 429 keeps its status and its Retry-After", async () => {
    const { model } = await gateway.offer({ reply: error(429, "slow down", { "retry-after": "17" }) });
    const reply = await (await gateway.account()).request("POST", "/api/v1/chat/completions", {
      model,
      messages: HELLO,
      stream,
    });
    expect([reply.status, reply.error.code, reply.headers.get("retry-after")]).toEqual([429, 429, "17"]);
  });

  test("a time-out is 504", async () => {
    const { model } = await gateway.offer({ reply: hang, options: { timeout_ms: 200 } });
    expect((await (await gateway.account()).chat(model, { stream })).status).toBe(504);
  });

  test("a request that a provider refuses goes back with its reason, less our key, and no further", async () => {
    const { model, second } = await pair({
      reply: error(400, `Too long for ${PROVIDER_KEY}.`, {}, "context_length_exceeded"),
    });
    const reply = await (await gateway.account()).chat(model, { stream, ...BY_PRICE });
    expect(reply).toMatchObject({
      status: 400,
      error: { type: "provider_rejected", code: "context_length_exceeded" },
    });
    expect(reply.error.message).toBe(
      "The provider refused the request: Too long for [redacted]. Nothing was charged.",
    );
    expect(second.calls).toEqual([]);
  });
});

test("a refusal under status 200 goes back without our key", async () => {
  const refusal = { type: "error", code: "invalid_prompt", message: `Bad for ${PROVIDER_KEY}.` };
  const { model } = await gateway.offer({ dialect: "responses", reply: stream(data(refusal)) });
  const reply = await (await gateway.account()).chat(model, { stream: true });
  expect(reply.error.message).toContain("Bad for [redacted].");
});

test("a prompt that one offer finds too long goes on to one with a longer context", async () => {
  const { model, first, second } = await pair({ reply: error(400), spec: { context_length: 1000 } });
  const account = await gateway.account();
  const ask = (bytes) =>
    account.chat(model, { ...BY_PRICE, messages: [{ role: "user", content: "x".repeat(bytes) }] });
  expect((await ask(2000)).json.provider).toBe(second.id);
  // This one is plainly too long, so the short context is not tried first.
  expect((await ask(5000)).json.provider).toBe(second.id);
  expect(first.calls).toHaveLength(1);
});

test("a 402 for one costly call falls back, and leaves the provider to everyone else", async () => {
  const { model, first, second } = await pair({
    reply: error(402, "This request requires more credits, or fewer max_tokens."),
  });
  const account = await gateway.account();
  const reply = await account.chat(model, BY_PRICE);
  expect((await account.generation(reply.id)).attempts).toMatchObject([
    { provider: first.id, code: "too_costly" },
    { provider: second.id, code: "ok" },
  ]);
  first.reply = answer();
  expect((await account.chat(model, BY_PRICE)).json.provider).toBe(first.id);
});

describe("preferences", () => {
  test("models falls back to the next model, even from a refusal", async () => {
    const [small, large] = [await gateway.offer({ reply: error(400) }), await gateway.offer()];
    const reply = await (await gateway.account()).chat(small.model, { models: [large.model] });
    expect(reply.json.model).toBe(large.model);
  });

  test("order, only, ignore, max_price, zdr and :floor each decide who serves", async () => {
    const { model, first, second } = await pair(
      {},
      { options: { zdr: true, name: "Second Co" }, spec: { quantization: "fp8" } },
    );
    const account = await gateway.account();
    const who = async (provider, name = model) => servedBy(await account.chat(name, { provider }));
    for (const provider of [
      { order: ["second co"] },
      { only: [second.id] },
      { ignore: [first.id] },
      { zdr: true },
      { data_collection: "deny" },
      { quantizations: ["fp8"] },
    ]) {
      expect(await who(provider)).toBe(second.id);
    }
    expect(await who({ max_price: { prompt: "1" }, order: [second.id] })).toBe(first.id);
    expect(await who({ sort: null, order: null, max_price: null }, `${model}:floor`)).toBe(first.id);
  });

  test("allow_fallbacks: false stops at the first provider", async () => {
    const { model, second } = await pair({ reply: error(500) });
    expect(
      (await (await gateway.account()).chat(model, { provider: { sort: "price", allow_fallbacks: false } }))
        .status,
    ).toBe(502);
    expect(second.calls).toEqual([]);
  });

  test(":nitro and sort by latency go by what traffic has shown", async () => {
    const long = answer("Hi", usage(5, 100));
    const { model, first, second } = await pair(
      { reply: (...call) => sleep(1500).then(() => long(...call)) },
      { reply: long },
    );
    const account = await gateway.account();
    for (const { id } of [first, second])
      await account.chat(model, { stream: true, provider: { only: [id] } });
    expect(await servedBy(await account.chat(`${model}:nitro`))).toBe(second.id);
    expect(await servedBy(await account.chat(model, { provider: { sort: "latency" } }))).toBe(second.id);
  });

  test("with nothing eligible, each exclusion is explained and up to three models are suggested", async () => {
    const model = "lab/vision-large";
    const blind = await gateway.offer({ model, spec: { input_modalities: ["text"] } });
    const short = await gateway.offer({ model, spec: { max_output_tokens: 10 } });
    const unpriced = await gateway.offer({ model, spec: { pricing: undefined } });
    await gateway.offer({ model: "lab/vision-small" });
    await gateway.offer({ model: "lab/vision-large-text", spec: { input_modalities: ["text"] } });
    const content = [{ type: "image_url", image_url: { url: "https://example.com/a.png" } }];
    const { status, error } = await (await gateway.account()).chat(model, {
      max_tokens: 11,
      messages: [{ role: "user", content }],
    });

    expect([status, error.type]).toEqual([404, "no_eligible_provider"]);
    expect(
      Object.fromEntries(error.metadata.excluded.map(({ provider, reason }) => [provider, reason])),
    ).toEqual({
      [blind.id]: "does not take image input",
      [short.id]: "max_tokens is above its limit of 10",
      [unpriced.id]: "has no price yet, which the operator must set",
    });
    expect(error.metadata.suggestions).toHaveLength(3);
    expect(error.metadata.suggestions[0]).toBe("lab/vision-small");
    expect(error.metadata.suggestions).not.toContain("lab/vision-large-text");
  });
});

describe("health", () => {
  const statusOf = async (at, model, { id }) =>
    (await at.anonymous.data("GET", `/api/v1/models/${model}/endpoints`)).endpoints.find(
      ({ tag }) => tag === id,
    ).health.status;

  test("one account's failures move only that caller, whatever keys it makes", async () => {
    const { model, first } = await pair({ reply: error(500) });
    const account = await gateway.account();
    for (let keys = 0; keys < 5; keys++) {
      const spender = await account.newKey();
      for (let call = 0; call < 3; call++) await spender.chat(model, BY_PRICE);
    }
    expect(first.calls).toHaveLength(5);
    expect(await statusOf(gateway, model, first)).toBe("up");
    first.reply = answer();
    expect(await servedBy(await (await gateway.account()).chat(model, BY_PRICE))).toBe(first.id);
  });

  test("refused requests from many accounts count for nothing", async () => {
    const { model, first } = await pair({ reply: error(400) });
    for (let accounts = 0; accounts < 3; accounts++) await (await gateway.account()).chat(model, BY_PRICE);
    expect([first.calls.length, await statusOf(gateway, model, first)]).toEqual([3, "up"]);
  });

  test("failures for two accounts are an outage, which another isolate learns of", async () => {
    const { model, first, second } = await pair({ reply: error(500) });
    for (let accounts = 0; accounts < 3; accounts++) await (await gateway.account()).chat(model, BY_PRICE);
    expect(first.calls).toHaveLength(2);
    await eventually(async () =>
      expect(
        await gateway.db.sql(
          "select 1 from offer_health where provider_id = $1 and down_until > now()",
          first.id,
        ),
      ).toHaveLength(1),
    );

    const other = await startGateway({ database: gateway.db, secretsFrom: gateway });
    try {
      expect([await statusOf(other, model, first), await statusOf(other, model, second)]).toEqual([
        "down",
        "up",
      ]);
    } finally {
      await other.stop();
    }
  });

  test("a failed probe sends calls elsewhere, and a good one brings them back", async () => {
    const { model, first, second } = await pair();
    const account = await gateway.account();
    first.listingStatus = 503;
    await gateway.stack.fire("* * * * *");
    expect(await servedBy(await account.chat(model, BY_PRICE))).toBe(second.id);
    first.listingStatus = 404;
    await gateway.admin.data("POST", "/admin/jobs/probes/run");
    expect(await servedBy(await account.chat(model, BY_PRICE))).toBe(first.id);
  });

  test("a provider that is down is still tried when it is the only one", async () => {
    const provider = await gateway.offer({ spec: { pricing: PRICING }, reply: error(500) });
    for (let accounts = 0; accounts < 2; accounts++) await (await gateway.account()).chat(provider.model);
    provider.reply = answer();
    expect((await (await gateway.account()).chat(provider.model)).status).toBe(200);
    expect(await statusOf(gateway, provider.model, provider)).toBe("up");
  });
});
