import { MessageStream } from "@anthropic-ai/sdk/lib/MessageStream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { offersFromListing } from "../../core/catalogue/listing.ts";
import { anthropicClient as client } from "../../core/dialects/anthropic/client.ts";
import { anthropicErrors } from "../../core/dialects/anthropic/errors.ts";
import { anthropicProvider as provider } from "../../core/dialects/anthropic/provider.ts";
import { readUsage, writeUsage } from "../../core/dialects/anthropic/usage.ts";
import { blocksOf } from "../../core/dialects/neutral/blocks.ts";
import { parseChat } from "../../core/dialects/ollama/parse.ts";
import { SseDecoder } from "../../core/dialects/sse.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { HELLO } from "../support/client.ts";
import {
  assistant,
  chatCall,
  messagesCall,
  readingOf,
  text,
  toolResult,
  toolUse,
  user,
  wire,
} from "../support/codecs.ts";
import { cutAnywhere, forAll } from "../support/random.ts";
import { event, streamOf } from "../support/services/anthropic.ts";

const LABEL = { id: "gen-1", createdAt: 0, model: "m", provider: "p" };
const BILL = { usage: NO_USAGE, costPico: 0n };
const CEILING = { promptTokens: 10_000, outputTokens: 1000, choices: 1, images: 0 };
const GEMINI = { type: "signature", signature: { issuer: "gemini", data: "a+/=" } };
const PACKED = { type: "thinking", thinking: "", signature: "wb1:gemini:signed::a+/=" };

const finish = (reason = "stop", more = {}) => ({ type: "finish", reason, ...more });
const start = (index, id) => ({ type: "tool_start", index, id, name: "look" });
const args = (index, piece) => ({ type: "tool_arguments", index, text: piece });
const message = (content, more = {}) => ({
  content,
  stop_reason: "end_turn",
  usage: { input_tokens: 10, output_tokens: 5 },
  ...more,
});

/** Reads a provider's stream as the pipeline does. */
function readStream(pieces, request = messagesCall()) {
  const reading = readingOf(request);
  const reader = provider.readStream(reading);
  const decoder = new SseDecoder();
  const events = [];
  let failure = null;
  for (const { data, event: name } of pieces.flatMap((piece) => decoder.push(Buffer.from(piece)))) {
    const step = reader.read(data, name);
    if (step.kind === "event") events.push(step.event);
    if (step.kind === "failure") failure = step;
    if (step.kind === "failure" || step.kind === "end") break;
  }
  const code = (failure ?? reader.shortfall())?.code;
  return { events, code, meter: reading.meter, ...reading.meter.usage(request.size, CEILING, !code) };
}

function written(events) {
  const writer = client.writeStream(messagesCall(), LABEL);
  const body = events.map((one) => writer.event(one)).join("") + writer.bill(BILL) + writer.end("r", BILL);
  return new SseDecoder().push(Buffer.from(body)).map(({ data }) => JSON.parse(data));
}

/** The message that Anthropic's SDK makes of events, in which one block at a time must be open. */
function assembled(events) {
  let open = null;
  for (const { type, index } of events) {
    expect(open).toBe(type === "content_block_delta" || type === "content_block_stop" ? index : null);
    if (type === "content_block_start") open = index;
    if (type === "content_block_stop") open = null;
  }
  const lines = new Blob(events.map((one) => `${JSON.stringify(one)}\n`));
  return MessageStream.fromReadableStream(lines.stream()).finalMessage();
}

const streamed = (events, request = messagesCall()) =>
  assembled(written(events.flatMap(client.encodeStream(request, LABEL))));
const whole = (events, request = messagesCall()) =>
  JSON.parse(JSON.stringify(client.writeReply(client.encodeReply(events, request, LABEL), LABEL, BILL)));

describe.each([
  ["whole", whole],
  ["streamed", streamed],
])("a translated reply, %s,", (_, write) => {
  test("keeps interleaved calls apart, and opens a new block for reasoning that comes after them", async () => {
    const reply = await write([
      { type: "reasoning", text: "First." },
      start(7, "a"),
      start(3, "b"),
      args(7, '{"n":'),
      args(3, '{"n":2}'),
      args(7, "1}"),
      { type: "reasoning", text: "Again." },
      { type: "signature", signature: { issuer: "anthropic", data: "sig" } },
      { type: "signature", signature: { issuer: "anthropic", data: "sealed", redacted: true } },
      start(9, "c"),
      finish("tool_calls"),
    ]);
    expect(reply).toMatchObject({ id: "gen-1", role: "assistant", stop_reason: "tool_use" });
    expect(reply.content).toMatchObject([
      { type: "thinking", thinking: "First.", signature: "" },
      toolUse("a", { n: 1 }),
      toolUse("b", { n: 2 }),
      { type: "thinking", thinking: "Again.", signature: "sig" },
      { type: "redacted_thinking", data: "sealed" },
      toolUse("c"),
    ]);
  });

  test.each([
    [[text("a"), finish("length")], "max_tokens", null],
    [[text("a"), finish("content_filter")], "refusal", null],
    [[{ type: "refusal", text: "a" }, finish()], "refusal", null],
    [[text("a"), finish("stop", { stopSequence: "END" })], "stop_sequence", "END"],
  ])("ends %j as %s", async (events, stop_reason, stop_sequence) => {
    expect(await write(events)).toMatchObject({ content: [text("a")], stop_reason, stop_sequence });
  });

  test("does not give a call an id that the conversation has used", async () => {
    const request = messagesCall({
      messages: [...HELLO, assistant(toolUse("call_0")), user(toolResult("call_0"))],
    });
    const { content } = await write([start(0, "call_0"), start(1, "call_1"), finish("tool_calls")], request);
    expect(content.map(({ id }) => id)).toEqual(["call_gen-1_2", "call_1"]);
  });
});

describe("Gemini's signature after the text", () => {
  const events = [text("The answer."), GEMINI, finish()];
  const claudeCode = messagesCall({}, { "anthropic-beta": "claude-code-20250219" });

  test("goes before it in a whole reply, and stays in a stream", async () => {
    expect(whole(events).content).toMatchObject([PACKED, text("The answer.")]);
    expect((await streamed(events)).content).toMatchObject([text("The answer."), PACKED]);
  });

  test("reaches Claude Code, which shows the last block, only if a call follows", async () => {
    expect((await streamed(events, claudeCode)).content).toMatchObject([text("The answer.")]);
    const calling = [text("Looking."), GEMINI, start(0, "a"), finish("tool_calls")];
    expect((await streamed(calling, claudeCode)).content).toMatchObject([
      text("Looking."),
      PACKED,
      toolUse("a"),
    ]);
  });
});

describe("Anthropic's usage", () => {
  const counts = {
    input_tokens: 10,
    cache_read_input_tokens: 200,
    cache_creation_input_tokens: 3000,
    cache_creation: { ephemeral_5m_input_tokens: 2000, ephemeral_1h_input_tokens: 1000 },
    output_tokens: 50,
    output_tokens_details: { thinking_tokens: 20 },
  };
  const opening = (usage) => event("message_start", { message: { usage } });
  const words = streamOf(message([text("a".repeat(400))])).slice(2, -2);
  const closing = (usage) => event("message_delta", { delta: { stop_reason: "end_turn" }, usage });

  test("is gathered from both ends of a stream, with the cached tokens added to the prompt once", () => {
    const last = { ...counts, cache_read_input_tokens: null, cache_creation: undefined };
    expect(readStream([opening({ ...counts, output_tokens: 1 }), ...words, closing(last)])).toMatchObject({
      usage: {
        prompt: 3210,
        cacheRead: 200,
        cacheWrite: 3000,
        cacheWrite1h: 1000,
        completion: 50,
        reasoning: 20,
      },
      estimated: false,
    });
  });

  test("is not taken from the placeholders that open a stream, while a reported zero is zero", () => {
    const zeros = opening({ input_tokens: 0, output_tokens: 1 });
    expect(readStream([zeros, ...words])).toMatchObject({
      code: "truncated",
      usage: { prompt: 5, completion: 100 },
    });
    expect(readStream([opening(counts), ...words, closing()]).usage.completion).toBe(100);
    expect(readStream([zeros, ...words, closing({ output_tokens: 0 })]).usage).toMatchObject({
      prompt: 0,
      completion: 0,
    });
  });

  test("includes a compaction, which its totals leave out", () => {
    const step = (type) => ({ type, input_tokens: 100, output_tokens: 7 });
    const usage = { input_tokens: 100, output_tokens: 7, iterations: [step("compaction"), step("message")] };
    expect(readUsage(usage)).toMatchObject({ prompt: 200, completion: 14 });
  });

  test("is written as it is read, without an upstream's own cost", () => {
    forAll(
      [fc.array(fc.nat(1e6), { minLength: 6, maxLength: 6 })],
      ([plain, cacheRead, short, long, said, reasoning]) => {
        const cacheWrite = short + long;
        const usage = {
          prompt: plain + cacheRead + cacheWrite,
          cacheRead,
          cacheWrite,
          cacheWrite1h: long,
          completion: said + reasoning,
          reasoning,
        };
        const out = wire(writeUsage({ usage, costPico: 5n }, { cost: 9, cost_details: {} }));
        expect([out.input_tokens, out.cost_pico, out.cost_details]).toEqual([plain, "5", undefined]);
        expect(readUsage(out)).toEqual(usage);
      },
    );
  });
});

describe("Anthropic's stream", () => {
  const block = fc.oneof(
    fc.string({ unit: "binary", minLength: 1 }).map((words) => text(words)),
    fc.record({
      type: fc.constant("thinking"),
      thinking: fc.string(),
      signature: fc.base64String({ minLength: 4 }),
    }),
    fc.record({ type: fc.constant("redacted_thinking"), data: fc.base64String({ minLength: 4 }) }),
    fc.dictionary(fc.string(), fc.string({ unit: "binary" })).map((input) => toolUse("a", input)),
  );

  test("says what the whole reply says, wherever it is cut and however its lines end", () => {
    forAll(
      [fc.array(block, { maxLength: 5 }), fc.nat(), fc.constantFrom("\n", "\r\n")],
      (blocks, seed, lineEnd) => {
        const reply = message([...blocks, text("End.")]);
        const bytes = Buffer.from(streamOf(reply).join("").replaceAll("\n", lineEnd));
        const { events, code, usage } = readStream(cutAnywhere(bytes, seed, 12));
        const { body } = provider.readReply(JSON.stringify(reply), readingOf(chatCall()));
        const said = blocksOf(events.flatMap(provider.decodeStream()));
        expect(said).toEqual(blocksOf(provider.decodeReply(body)));
        expect(said.flatMap((one) => one.signature?.data ?? [])).toEqual(
          blocks.flatMap((one) => one.signature ?? one.data ?? []),
        );
        expect([code, usage.prompt, usage.completion]).toEqual([undefined, 10, 5]);
      },
    );
  });

  test("is not a whole answer if it stops anywhere before its stop reason", () => {
    const steps = streamOf(message([text("One two."), toolUse("a", { n: 1 })]));
    const codes = steps.map((_, end) => readStream([...steps.slice(0, end), event("message_stop")]).code);
    expect(codes).toEqual([
      ...Array(3).fill("empty_reply"),
      "empty_reply",
      ...Array(steps.length - 5).fill("truncated"),
      undefined,
    ]);
  });

  test("is repaired for a strict client", async () => {
    const { events } = readStream([
      event("content_block_start", { index: 4, content_block: { type: "thinking", thinking: null } }),
      event("content_block_delta", { index: 4, delta: { type: "thinking_delta", thinking: "Hm." } }),
      event("content_block_delta", { index: 4, delta: { type: "thinking_delta", thinking: null } }),
      event("content_block_stop", { index: 4 }),
      event("content_block_start", {
        index: 9,
        content_block: { type: "tool_use", name: "look", input: null },
      }),
      event("message_delta", { delta: { stop_reason: "tool_use" } }),
      event("message_delta", { delta: { stop_reason: null }, usage: { output_tokens: 3 } }),
    ]);
    expect(await assembled(written(events))).toMatchObject({
      content: [{ thinking: "Hm.", signature: "" }, toolUse("call_gen-1_0_1")],
      stop_reason: "tool_use",
    });
  });

  test("may end with nothing only after a tool's result", () => {
    const messages = [...HELLO, assistant(toolUse("a")), user(toolResult("a"))];
    const silence = streamOf(message([]));
    expect([readStream(silence).code, readStream(silence, messagesCall({ messages })).code]).toEqual([
      "empty_reply",
      undefined,
    ]);
  });

  test.each([
    ["openai", (messages) => chatCall({ messages })],
    ["ollama", (messages) => parseChat({ model: "m", messages })],
  ])("may do so for a client of the dialect %s too", (_, parse) => {
    const loop = [
      ...HELLO,
      { role: "assistant", tool_calls: [{ id: "a", function: { name: "look" } }] },
      { role: "tool", tool_call_id: "a", content: "seen" },
    ];
    const codesFor = (messages) => [
      readStream(streamOf(message([])), parse(messages)).code,
      provider.readReply(JSON.stringify(message([])), readingOf(parse(messages))).code,
    ];
    expect(codesFor(loop)).toEqual([undefined, undefined]);
    expect(codesFor([...loop, { role: "assistant", content: "Seen." }, ...HELLO])).toEqual([
      "empty_reply",
      "empty_reply",
    ]);
  });

  test("that reports the operator's empty account is out of credit", () => {
    const error = { type: "billing_error", message: "Pay." };
    expect(readStream([event("error", { error })]).code).toBe("out_of_credit");
  });

  test("never crashes its reader, and never has a word of its own stored", () => {
    const types = [
      "message_start",
      "content_block_start",
      "content_block_delta",
      "content_block_stop",
      "message_delta",
    ];
    const kinds = [
      "text",
      "thinking",
      "tool_use",
      "redacted_thinking",
      "text_delta",
      "input_json_delta",
      "signature_delta",
    ];
    const odd = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant("constructor"));
    const anyOf = (names) => Object.fromEntries(names.split(" ").map((name) => [name, odd]));
    const inner = fc.record(
      {
        type: fc.constantFrom(...kinds),
        ...anyOf("text thinking input id name signature partial_json stop_reason content usage"),
      },
      { requiredKeys: ["type"] },
    );
    const part = fc.oneof(inner, inner, odd);
    const anyEvent = fc.record({
      type: fc.constantFrom(...types),
      index: fc.nat(1),
      message: part,
      content_block: part,
      delta: part,
      usage: odd,
    });
    forAll([fc.array(anyEvent, { maxLength: 8 })], (given) => {
      const { events, meter } = readStream(given.map(({ type, ...fields }) => event(type, fields)));
      const said = wire(events).flatMap(provider.decodeStream());
      expect(said.every((one) => !("text" in one) || typeof one.text === "string")).toBe(true);
      expect(written(events).at(-1)).toEqual({ type: "message_stop" });
      expect(meter.nativeFinishReason).toBeNull();
    });
  });
});

describe("an error", () => {
  const read = (status, error) => provider.readError(status, JSON.stringify({ type: "error", error }));
  const NO_CREDIT = "Your credit balance is too low to access the Anthropic API";

  test.each([
    [400, { message: `${NO_CREDIT}.` }, "out_of_credit"],
    [
      400,
      { message: "You have reached your specified API usage limits. Back at 00:00 UTC." },
      "out_of_credit",
    ],
    [429, { details: { error_code: "enforced_spend_limit_reached" } }, "out_of_credit"],
    [400, { message: `${NO_CREDIT}: Extra inputs are not permitted` }, "rejected"],
    [429, {}, "rate_limited"],
    [529, {}, "server_error"],
  ])("of %i %j from Anthropic is %s", (status, error, code) => expect(read(status, error).code).toBe(code));

  test("about the context's length has the code by which OpenAI's clients recover", () => {
    expect(read(400, { message: "prompt is too long: 9 tokens > 8 maximum" }).detail.code).toBe(
      "context_length_exceeded",
    );
  });

  test.each([
    [{ code: "context_length_exceeded", message: "Too much." }, true],
    [{ message: "This model's maximum context length is 8192 tokens." }, true],
    [{ message: "The input token count (9) exceeds the maximum number of tokens allowed (8)." }, true],
    [{ message: "Invalid tool name." }, false],
  ])("%j from another dialect tells Claude Code to compact: %s", (fields, compacts) => {
    const { body } = anthropicErrors.write({ type: "provider_rejected", ...fields });
    expect(JSON.parse(body).error.message.startsWith("prompt is too long")).toBe(compacts);
  });
});

test("Anthropic's listing gives each model's limits and inputs", () => {
  const capabilities = { image_input: { supported: true }, pdf_input: { supported: false } };
  const data = [
    { id: "a", display_name: "A", max_input_tokens: 200_000, max_tokens: 64_000, capabilities },
    { id: "b", max_input_tokens: null, max_tokens: null, capabilities: null },
  ];
  expect(
    offersFromListing(provider.readListing(JSON.stringify({ data })), { prices: "listing" }),
  ).toMatchObject([
    {
      id: "a",
      name: "A",
      context_length: 200_000,
      max_output_tokens: 64_000,
      input_modalities: ["text", "image"],
    },
    { id: "b" },
  ]);
});
