import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { createOpenAI } from "@ai-sdk/openai";
import { OpenRouter } from "@openrouter/sdk";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { beforeAll, describe, expect, test } from "vitest";
import { CALLERS } from "../support/callers/index.ts";
import { useGateway } from "../support/gateway.ts";
import { says } from "../support/provider.ts";
import { answer, breakOff, error, pause, stream } from "../support/replies.ts";
import { event, responses as service } from "../support/services/responses.ts";
import { turnOf } from "../support/services/turns.ts";

const gateway = useGateway();
let account: Awaited<ReturnType<typeof gateway.account>>;
beforeAll(async () => {
  account = await gateway.account();
});

const CITY = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const WEATHER = { name: "weather", description: "The weather in a city.", parameters: CITY };
const CALLS = ["Oslo", "Lima"].map((city) => ({ name: "weather", input: { city } }));
const COUNTS = { prompt: 100, cached: 60, completion: 20, reasoning: 8 };
const ASKS = { reasoning: "Two cities, two calls.", text: "Let me look.", calls: CALLS, usage: COUNTS };

const native = (options) => gateway.offer({ dialect: "responses", ...options });
const respond = (model, more = {}, client = account) =>
  client.request("POST", "/v1/responses", { model, input: "Hello", ...more });
const eventsOf = (turn) => service.eventsOf(turnOf(turn), {});
const typesOf = ({ chunks }) => chunks.map(({ type }) => type.replace("response.", ""));

describe.each([false, true])("with stream: %s", (isStreamed) => {
  test("a chat client's tool loop gives a Responses provider its encrypted reasoning back", async () => {
    const spec = { pricing: { prompt: "0.000001", completion: "0.000002", input_cache_read: "0.0000001" } };
    const { model, calls } = await native({ spec, reply: says(ASKS, { text: "Cold, and mild." }) });
    const talk = CALLERS.openai.converse(account, {
      model,
      stream: isStreamed,
      tools: [WEATHER],
      reasons: true,
    });
    // 40 fresh tokens at 1, 60 cached at 0.1 and 20 written at 2 micro-USD.
    expect(await talk.ask("Weather?")).toEqual({ ...ASKS, finish: "tool_calls", costPico: "86000000" });
    expect((await talk.answer(["-3", "19"])).text).toBe("Cold, and mild.");
    expect(calls[1].body.input[1]).toMatchObject({
      type: "reasoning",
      encrypted_content: expect.any(String),
    });
  });

  test("a conversation moves from a Responses provider to a chat one and back", async () => {
    const first = await native({ reply: says(ASKS, { text: "Done." }) });
    const second = await gateway.offer({ reply: says({ ...ASKS, reasoning: "Unsigned." }) });
    const input = [{ role: "user", content: "Weather?" }];
    for (const { model } of [first, second, first]) {
      const reply = await respond(model, {
        input,
        stream: isStreamed,
        tools: [{ type: "function", ...WEATHER }],
      });
      expect(reply.status, reply.text).toBe(200);
      const { output } = reply.json ?? reply.chunks.at(-1).response;
      const results = output.flatMap(({ call_id }) =>
        call_id ? { type: "function_call_output", call_id, output: "5" } : [],
      );
      input.push(...output, ...results);
    }
    const sent = first.calls[1].body.input;
    expect(sent.filter(({ type }) => type === "reasoning")).toEqual([input[1]]);
    expect(sent.filter(({ id }) => id)).toEqual(input.slice(1, 5));
    expect(sent).toHaveLength(12);
  });

  describe.each(["responses", "openai"])("from a provider of dialect %s", (dialect) => {
    test("OpenAI's SDK completes a parallel tool loop", async () => {
      const { model } = await gateway.offer({
        dialect,
        reply: says(ASKS, { text: "Cold", finish: "length" }),
      });
      const talk = CALLERS.responses.converse(account, { model, stream: isStreamed, tools: [WEATHER] });
      expect(await talk.ask("Weather?")).toEqual({ ...ASKS, finish: "tool_calls", costPico: "140000000" });
      expect(await talk.answer(["-3", "19"])).toMatchObject({ text: "Cold", finish: "length" });
    });

    async function aiLoop(providerOptions) {
      const { model, calls } = await gateway.offer({
        dialect,
        reply: says(ASKS, { text: "Cold, and mild." }),
      });
      const options = {
        model: createOpenAI({ baseURL: `${gateway.url}/v1`, apiKey: account.key })(model),
        prompt: "Weather?",
        tools: { weather: tool({ inputSchema: jsonSchema(CITY), execute: ({ city }) => `Fine in ${city}` }) },
        stopWhen: stepCountIs(2),
        providerOptions,
      };
      const errors = [];
      const onError = ({ error }) => void errors.push(error);
      const { text } = isStreamed ? streamText({ ...options, onError }) : await generateText(options);
      const said = await text;
      if (errors.length > 0) throw errors[0];
      return { said, calls };
    }

    test("the AI SDK completes one with store: false, and is told so without it", async () => {
      const { said, calls } = await aiLoop({ openai: { store: false } });
      expect(said).toBe("Cold, and mild.");
      for (const words of [ASKS.reasoning, ASKS.text, "Fine in Oslo", "Fine in Lima"])
        expect(calls[1].raw).toContain(words);
      await expect(aiLoop()).rejects.toThrow("providerOptions: { openai: { store: false } }");
    });

    test("OpenRouter's SDK accepts the reply", async () => {
      const { model } = await gateway.offer({ dialect, reply: says(ASKS) });
      const client = new OpenRouter({ apiKey: account.key, serverURL: `${gateway.url}/api/v1` });
      const responsesRequest = {
        model,
        input: "Weather?",
        stream: isStreamed,
        tools: [{ type: "function", ...WEATHER }],
      };
      const reply = await client.responses.send({ responsesRequest });
      const events = isStreamed ? await Readable.from(reply).toArray() : [{ response: reply }];
      const { output, usage } = events.at(-1).response;
      expect([...events, ...output].filter(({ isUnknown }) => isUnknown)).toEqual([]);
      expect(usage).toMatchObject({ inputTokens: 100, cost: 0.00014 });
    });
  });
});

describe.each(["responses", "openai"])("a stream from a provider of dialect %s", (dialect) => {
  test("has every event in order, and a receipt that covers each item of the last", async () => {
    const turn = { reasoning: "Hm.", text: "Hi there.", calls: [{ name: "now", input: {} }] };
    const { model, id } = await gateway.offer({ dialect, reply: says(turn) });
    const reply = await respond(model, { stream: true });
    expect(typesOf(reply).join(" ")).toBe(
      [
        "created in_progress",
        "output_item.added reasoning_summary_part.added reasoning_summary_text.delta",
        "reasoning_summary_text.done reasoning_summary_part.done output_item.done",
        "output_item.added content_part.added output_text.delta output_text.delta",
        "output_text.done content_part.done output_item.done",
        "output_item.added function_call_arguments.delta function_call_arguments.done output_item.done",
        "completed",
      ].join(" "),
    );
    expect(reply.chunks.map(({ sequence_number }) => sequence_number)).toEqual([...Array(20).keys()]);
    const { response } = reply.chunks.at(-1);
    expect(response).toMatchObject({
      id: reply.id,
      model,
      provider: id,
      store: false,
      usage: { total_tokens: 15 },
    });
    expect(reply.text).not.toContain("upstream-name");

    const claims = await gateway.claims(reply.receipt);
    const covered = reply.bytes.subarray(0, claims.response_bytes);
    const salt = Buffer.from(reply.headers.get("x-receipt-salt"), "hex");
    expect(createHash("sha256").update(salt).update(covered).digest("hex")).toBe(claims.response_sha256);
    expect(response.output).toHaveLength(3);
    for (const item of response.output) expect(covered.toString()).toContain(JSON.stringify(item));
    expect(reply.bytes.subarray(claims.response_bytes).toString()).toMatch(
      /^: receipt \S+\n\nevent: response.completed\n.*\n\n$/,
    );
    expect(claims.cost_pico).toBe(response.usage.cost_pico);
  });
});

describe("a provider's stream that fails", () => {
  const [created, inProgress, ...content] = eventsOf({ text: "One two three" });
  const failed = (code) =>
    event("response.failed", { response: { status: "failed", error: { code, message: "No." } } });

  test.each([
    ["an error event", service.errorEventOf("No.")],
    ["response.failed", failed("server_error")],
    ["silence", ""],
  ])("with %s before content is unseen, and the next provider serves", async (_, ending) => {
    const broken = await native({ reply: stream(created, inProgress, content[0], content[1], ending) });
    const spare = await native({ model: broken.model });
    const reply = await respond(broken.model, { stream: true, provider: { order: [broken.id, spare.id] } });
    expect(broken.calls).toHaveLength(1);
    expect(typesOf(reply).filter((type) => /created|added|completed|failed|error/.test(type))).toEqual([
      "created",
      "output_item.added",
      "content_part.added",
      "completed",
    ]);
    expect(reply.chunks.at(-1).response.provider).toBe(spare.id);
  });

  test("for a prompt that is too long gives the caller that code, and is free", async () => {
    const { model } = await native({ reply: stream(created, failed("context_length_exceeded")) });
    const payer = await gateway.account();
    const { status, error } = await respond(model, { stream: true }, payer);
    expect([status, error.code]).toEqual([400, "context_length_exceeded"]);
    expect(await payer.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
  });

  test.each([
    ["is cut", breakOff],
    ["closes", ""],
    ["says [DONE]", "data: [DONE]\n\n"],
    ["says response.failed", failed("server_error")],
  ])("and %s after content ends in response.failed, and is charged", async (_, ending) => {
    const { model } = await native({ reply: stream(created, inProgress, ...content.slice(0, 4), ending) });
    const reply = await respond(model, { stream: true });
    expect(typesOf(reply).slice(-3)).toEqual(["output_text.delta", "error", "failed"]);
    // "One two " is 8 bytes, and "Hello" 5: 2 tokens each.
    expect(reply.chunks.at(-1).response).toMatchObject({
      error: { code: "server_error" },
      usage: { cost_pico: "6000000" },
    });
    expect(await gateway.claims(reply.receipt)).toMatchObject({ complete: false, cost_pico: "6000000" });
    await expect(
      account.openai().responses.stream({ model, input: "Hello" }).finalResponse(),
    ).rejects.toThrow("broke off");
  });
});

test("a model may reason unseen for longer than the wait for a first token", async () => {
  const steps = eventsOf({ reasoning: "At last.", text: "Hi" });
  const statusAfter = async (sent) => {
    const reply = stream(...steps.slice(0, sent), pause(1200), ...steps.slice(sent));
    const { model } = await native({ reply, options: { first_token_timeout_ms: 800 } });
    return (await respond(model, { stream: true })).status;
  };
  // The third event opens the reasoning item, which has no text yet.
  expect(await Promise.all([statusAfter(2), statusAfter(3)])).toEqual([504, 200]);
});

test("an empty account and a provider's rate limit have the codes that clients act on", async () => {
  const { model } = await native({ reply: error(429, "Slow down.", { "retry-after": "7" }) });
  const broke = await respond(model, {}, await gateway.account("0"));
  expect(broke).toMatchObject({
    status: 402,
    error: { type: "insufficient_credit", code: "insufficient_quota" },
  });
  const limited = await respond(model);
  expect(limited).toMatchObject({ status: 429, error: { code: "rate_limit_exceeded" } });
  expect(limited.headers.get("retry-after")).toBe("7");
});

test("previous_response_id is refused with the reason and the remedy, before any provider", async () => {
  const { model, calls } = await native();
  await expect(
    account.openai().responses.create({ model, previous_response_id: "resp_1" }),
  ).rejects.toMatchObject({
    status: 400,
    param: "previous_response_id",
    message: expect.stringMatching(
      /keeps no prompts or answers.*whole conversation in `input`.*Nothing was charged/,
    ),
  });
  expect(calls).toEqual([]);
});

test("a Responses provider serves embeddings, in base64 and in floats", async () => {
  const { model } = await native({ reply: answer() });
  for (const encoding_format of [undefined, "float"]) {
    const { data, usage } = await account
      .openai()
      .embeddings.create({ model, input: ["a", "b"], encoding_format });
    expect(data.map(({ embedding }) => [...embedding])).toEqual([
      [0.5, -1, 0],
      [0.5, -1, 1],
    ]);
    expect(usage.cost_pico).toBe("10000000");
  }
});
