import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { anthropicSdk } from "../support/callers/anthropic.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { text } from "../support/codecs.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY, says } from "../support/provider.ts";
import { error, json, pause, stream } from "../support/replies.ts";
import { anthropic, event, streamOf } from "../support/services/anthropic.ts";

const gateway = useGateway();

const USAGE = {
  input_tokens: 10,
  cache_read_input_tokens: 200,
  cache_creation_input_tokens: 30,
  cache_creation: { ephemeral_5m_input_tokens: 20, ephemeral_1h_input_tokens: 10 },
  output_tokens: 5,
};
const MESSAGE = { id: "msg_theirs", content: [text("Hello there.")], stop_reason: "end_turn", usage: USAGE };
const EVENTS = streamOf(MESSAGE);

const claude = (more = {}) => gateway.offer({ dialect: "anthropic", ...more });
const ask = (account, model, more = {}, init = {}) =>
  account.request(
    "POST",
    "/v1/messages?beta=true",
    { model, max_tokens: 100, messages: HELLO, ...more },
    init,
  );
const count = (account, model, more = {}) =>
  account.request("POST", "/v1/messages/count_tokens", { model, messages: HELLO, ...more });

describe("a call", () => {
  test.each([false, true])(
    "prices each class of token once, and its receipt covers it (stream: %s)",
    async (isStreamed) => {
      const pricing = {
        prompt: "0.000001",
        completion: "0.000005",
        input_cache_read: "0.0000001",
        input_cache_write: "0.00000125",
        input_cache_write_1h: "0.000002",
      };
      const { model } = await claude({
        spec: { pricing },
        reply: isStreamed ? stream(...EVENTS) : json(MESSAGE),
      });
      const reply = await ask(await gateway.account(), model, { stream: isStreamed });
      // 10 + 20 + 25 + 20 + 25 millionths of a dollar.
      expect(reply.usage).toMatchObject({ ...USAGE, cost: 0.0001, cost_pico: "100000000" });
      expect(reply.json ?? reply.chunks[0].message).toMatchObject({ id: reply.id, model, type: "message" });

      const claims = await gateway.claims(reply.receipt);
      const covered = createHash("sha256")
        .update(Buffer.from(reply.headers.get("x-receipt-salt"), "hex"))
        .update(reply.bytes.subarray(0, claims.response_bytes));
      expect(claims).toMatchObject({ cost_pico: "100000000", response_sha256: covered.digest("hex") });
      expect(reply.bytes.subarray(claims.response_bytes).toString()).toBe(
        isStreamed ? `: receipt ${reply.receipt}\n\n${event("message_stop")}` : "",
      );
    },
  );

  test("passes Anthropic's two headers to Anthropic alone, and no session header to anyone", async () => {
    const account = await gateway.account();
    const own = { "anthropic-version": "2026-10-21", "anthropic-beta": "novel-2026-01-01" };
    const headers = { ...own, "x-api-key": account.key, "x-claude-code-session-id": "s" };
    const [same, other] = [await claude(), await gateway.offer()];
    for (const { model } of [same, other]) await ask(account, model, {}, { headers });
    const special = ({ calls }) =>
      Object.entries(calls[0].headers).filter(([name]) => /^(anthropic|x)-/.test(name));
    expect(Object.fromEntries(special(same))).toEqual({ ...own, "x-api-key": PROVIDER_KEY });
    expect(special(other)).toEqual([]);
  });

  test("keeps the digits of a 64-bit number in a tool's input", async () => {
    const body = '{"content":[{"type":"tool_use","id":"a","name":"look","input":{"n":9007199254740993}}]}';
    const { model } = await claude({ reply: (response) => response.end(body) });
    const account = await gateway.account();
    for (const reply of [await ask(account, model), await account.chat(model)]) {
      expect(reply.text).toContain("9007199254740993");
    }
  });
});

describe("a stream", () => {
  test("that fails after message_start falls back, and the caller sees one message", async () => {
    const failing = await claude({
      reply: stream(...EVENTS.slice(0, 3), anthropic.errorEventOf("Overloaded")),
    });
    const spare = await gateway.offer({ model: failing.model });
    const provider = { order: [failing.id, spare.id] };
    const { chunks } = await ask(await gateway.account(), failing.model, { stream: true, provider });
    expect(chunks.filter(({ type }) => type === "message_start")).toMatchObject([
      { message: { provider: spare.id } },
    ]);
    expect([failing.calls.length, chunks.at(-1).type]).toEqual([1, "message_stop"]);
  });

  test("that closes without a stop reason ends in an error, and is charged for what it gave", async () => {
    const { model } = await claude({ reply: stream(...EVENTS.slice(0, 4)) });
    const account = await gateway.account();
    const reply = await ask(account, model, { stream: true });
    expect(reply.chunks.slice(-2)).toMatchObject([
      { type: "message_delta", delta: { stop_reason: null } },
      { type: "error", error: { type: "api_error", code: "provider_error" } },
    ]);
    // 240 tokens of prompt, and 2 for "Hello ".
    expect(await gateway.claims(reply.receipt)).toMatchObject({ complete: false, cost_pico: "244000000" });
    const message = anthropicSdk(account).messages.stream({ model, max_tokens: 100, messages: HELLO });
    await expect(message.finalMessage()).rejects.toThrow("You were charged $0.000244");
  });

  test("is pinged while it is quiet", async () => {
    const { model } = await claude({ reply: stream(...EVENTS.slice(0, 4), pause(4500), ...EVENTS.slice(4)) });
    const { chunks } = await ask(await gateway.account(), model, { stream: true });
    expect(chunks.map(({ type }) => type).join()).toMatch(/content_block_delta,(ping,)+content_block_delta/);
  });

  test("may think unseen for longer than the wait for a first token", async () => {
    const steps = streamOf({
      ...MESSAGE,
      content: [{ type: "thinking", thinking: "", signature: "s" }, text("Hi")],
    });
    const statusAfter = async (sent) => {
      const reply = stream(...steps.slice(0, sent), pause(1200), ...steps.slice(sent));
      const { model } = await claude({ reply, options: { first_token_timeout_ms: 800 } });
      return (await ask(await gateway.account(), model, { stream: true })).status;
    };
    expect(await Promise.all([statusAfter(2), statusAfter(3)])).toEqual([504, 200]);
  });
});

describe("an error", () => {
  test.each([400, 429, 529])("of %i from Anthropic is returned as it came", async (status) => {
    const body = anthropic.errorOf(status, "Its own words.");
    const { model } = await claude({ reply: json(body, status, { "retry-after": "7" }) });
    const reply = await ask(await gateway.account(), model, { stream: true });
    expect([reply.status, reply.text]).toEqual([status, JSON.stringify(body)]);
    expect(reply.headers.get("retry-after")).toBe(status === 400 ? null : "7");
  });

  test("about the operator's credit is not passed off as the caller's", async () => {
    const body = anthropic.errorOf(400, "Your credit balance is too low to access the Anthropic API.");
    const reply = await ask(await gateway.account(), (await claude({ reply: json(body, 400) })).model);
    expect(reply).toMatchObject({
      status: 502,
      error: { type: "api_error", metadata: { attempts: [{ code: "out_of_credit" }] } },
    });
  });

  test("of ours has Anthropic's type and our code", async () => {
    const account = await gateway.account();
    const { model } = await claude();
    const tooLong = await gateway.offer({ reply: error(400, "Too much.", {}, "context_length_exceeded") });
    const replies = [
      await ask(clientOf(gateway.url, "wrong"), model),
      await ask(await gateway.account("0"), model),
      await ask(account, "no/such"),
      await ask(account, model, { max_tokens: undefined }),
      await ask(account, model, { max_tokens: 32_000 }),
      await ask(account, tooLong.model),
    ];
    expect(
      replies.map(({ status, json }) => [status, json.type, json.error.type, json.error.code].join(" ")),
    ).toEqual([
      "401 error authentication_error invalid_api_key",
      "402 error billing_error insufficient_credit",
      "404 error not_found_error model_not_found",
      "400 error invalid_request_error invalid_request",
      "400 error invalid_request_error no_eligible_provider",
      "400 error invalid_request_error provider_rejected",
    ]);
    expect(replies.at(-1).error.message).toMatch(/^prompt is too long.*Nothing was charged/);
  });
});

test("a max_tokens above every offer's limit is refused in the words on which Claude Code lowers it", async () => {
  const account = await gateway.account();
  const { model } = await gateway.offer();
  await gateway.offer({ model, spec: { max_output_tokens: 16_384 } });
  expect((await ask(account, model, { max_tokens: 32_000 })).error.message).toMatch(
    /^max_tokens: 32000 > 16384, which is the maximum allowed number of output tokens .*Nothing was charged/,
  );
  expect((await ask(account, model, { max_tokens: 16_384 })).status).toBe(200);
  const otherwise = await ask(account, model, { max_tokens: 16_384, provider: { zdr: true } });
  expect(otherwise.error.message).toMatch(/^No provider can take this request/);
});

describe("counting tokens", () => {
  const counter = (more) => claude({ reply: json({ input_tokens: 42 }), ...more });
  const outcome = ({ json, headers }) => [json.input_tokens, headers.get("x-waybill-count")];

  test("asks Anthropic, through its SDK, and costs nothing", async () => {
    const [provider, account] = [await counter(), await gateway.account("0")];
    await gateway.offer({ model: provider.model, spec: { pricing: { prompt: "0", completion: "0" } } });
    const counting = anthropicSdk(account).messages.countTokens({ model: provider.model, messages: HELLO });
    const { data, response } = await counting.withResponse();
    expect(outcome({ json: data, headers: response.headers })).toEqual([42, "provider"]);
    expect(provider.calls).toMatchObject([
      { path: "/v1/messages/count_tokens", body: { model: "upstream-name" } },
    ]);
    await eventually(async () =>
      expect(await account.credits()).toMatchObject({ total_usage: 0, held_usd: "0" }),
    );
  });

  test("estimates when the caller's preferences rule Anthropic out, or it does not answer", async () => {
    const [provider, account] = [await counter(), await gateway.account()];
    const other = await gateway.offer({ model: provider.model, options: { zdr: true } });
    // 20 bytes of text and field names.
    expect(outcome(await count(account, provider.model, { provider: { zdr: true } }))).toEqual([
      5,
      "estimate",
    ]);
    expect([provider.calls, other.calls]).toEqual([[], []]);
    provider.reply = json(anthropic.errorOf(404, "Not found"), 404);
    expect(outcome(await count(account, provider.model))).toEqual([5, "estimate"]);
  });

  test("returns Anthropic's refusal of the request", async () => {
    const { status, error } = await count(await gateway.account(), (await counter()).model, { novel: 1 });
    expect([status, error.message]).toEqual([400, "novel: Extra inputs are not permitted"]);
  });

  test("keeps to the key's models and its rate", async () => {
    const [provider, account] = [await counter(), await gateway.account()];
    const barred = await account.newKey({ allowed_models: ["other/*"] });
    const slow = await account.newKey({ rpm: 2 });
    const statuses = [];
    for (const key of [barred, slow, slow, slow]) statuses.push((await count(key, provider.model)).status);
    expect([statuses, provider.calls.length]).toEqual([[403, 200, 200, 429], 2]);
  });
});

test("Anthropic's SDK lists and reads models", async () => {
  const { model } = await claude({ spec: { name: "A Model" } });
  const { models } = anthropicSdk(await gateway.account());
  const listed = [];
  for await (const one of models.list()) listed.push(one);
  const fields = {
    id: model,
    type: "model",
    display_name: "A Model",
    max_input_tokens: 100_000,
    max_tokens: 1000,
  };
  expect(listed.find(({ id }) => id === model)).toMatchObject(fields);
  expect(await models.retrieve(model)).toMatchObject(fields);
});

test("a conversation that began with Gemini goes on with Claude", async () => {
  const account = await gateway.account();
  const calling = says({ reasoning: "Hm.", calls: [{ name: "look", input: {} }] });
  const spec = { max_output_tokens: 4000 };
  const [gemini, next] = [
    await gateway.offer({ dialect: "gemini", reply: calling, spec }),
    await claude({ spec }),
  ];
  const common = {
    max_tokens: 4000,
    thinking: { type: "enabled", budget_tokens: 2000 },
    tools: [{ name: "look", input_schema: { type: "object" } }],
  };
  const { content } = (await ask(account, gemini.model, common)).json;
  expect(content[0].signature).toMatch(/^wb1:gemini:/);
  const result = { type: "tool_result", tool_use_id: content.at(-1).id, content: "seen" };
  const messages = [...HELLO, { role: "assistant", content }, { role: "user", content: [result] }];
  const reply = await ask(account, next.model, { ...common, messages });
  expect([reply.status, reply.headers.get("x-waybill-dropped")]).toEqual([200, "thinking"]);
});
