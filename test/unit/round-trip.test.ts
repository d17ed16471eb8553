// Generated conversations and replies go through each codec and come back as they were.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PROVIDER_DIALECTS } from "../../core/catalogue/provider.ts";
import { anthropicClient } from "../../core/dialects/anthropic/client.ts";
import { blocksOf } from "../../core/dialects/neutral/blocks.ts";
import { joinTurns } from "../../core/dialects/neutral/turns.ts";
import { ollamaChat } from "../../core/dialects/ollama/client.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { PROVIDER_CODECS } from "../../core/dialects/providers.ts";
import { responsesClient } from "../../core/dialects/responses/client.ts";
import { SseDecoder } from "../../core/dialects/sse.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { HELLO } from "../support/client.ts";
import { readingOf, sentTo, wire } from "../support/codecs.ts";
import { conversationWith, eventsOf, saidBy } from "../support/conversations.ts";
import { cutAnywhere, forAll } from "../support/random.ts";

const CLIENTS = {
  openai: openAiClient("chat", "openai"),
  responses: responsesClient,
  anthropic: anthropicClient,
  ollama: ollamaChat,
};
const WITH_BOTH_HALVES = ["openai", "responses", "anthropic"];
const LABEL = { id: "gen-1", createdAt: 0, model: "m", provider: "p" };
const BILL = { usage: NO_USAGE, costPico: 0n };
const RUNS = 60;

const parse = (client, messages) =>
  CLIENTS[client].parse(
    { model: "m", max_tokens: 4096, [client === "responses" ? "input" : "messages"]: messages },
    {},
  );
const turnsOf = (request) => wire(joinTurns(request.decode().turns));

/** A PDF's name is not in every dialect. */
const unnamed = (turns) =>
  JSON.parse(JSON.stringify(turns, (_, value) => (value === "document.pdf" ? undefined : value)));

/** What a provider is sent for these turns. Its stand-in must accept it. */
function bodyFor(dialect, turns) {
  const task = { operation: "chat", turns, options: {}, dropped: [] };
  return sentTo(dialect, { ...parse("ollama", HELLO), stream: false, decode: () => task }).body;
}

/** No client speaks Gemini's dialect, so this reads it back. */
function fromGemini({ systemInstruction, contents }) {
  const partOf = ({ text, inlineData: file, functionCall: call, functionResponse: result }) => {
    if (call)
      return { type: "tool_call", id: call.id, name: call.name, arguments: JSON.stringify(call.args) };
    if (result)
      return { type: "tool_result", callId: result.id, content: [partOf({ text: result.response.output })] };
    if (!file) return { type: "text", text };
    const source = { kind: "data", mediaType: file.mimeType, base64: file.data };
    return { type: file.mimeType === "image/png" ? "image" : "file", source };
  };
  const signatureOf = ({ thoughtSignature: data }) =>
    data ? [{ type: "reasoning", text: "", signature: { issuer: "gemini", data } }] : [];
  return [...(systemInstruction ? [{ ...systemInstruction, role: "system" }] : []), ...contents].map(
    ({ role, parts }) => ({
      role: role === "model" ? "assistant" : role,
      parts: parts.flatMap((part) => [...signatureOf(part), partOf(part)]),
    }),
  );
}

/** No provider speaks Ollama's dialect, so this writes it. */
function toOllama({ role, parts }) {
  const ofType = (wanted) => parts.filter(({ type }) => type === wanted);
  const results = ofType("tool_result");
  if (results.length > 0) {
    return results.map(({ callId, content }) => ({
      role: "tool",
      tool_call_id: callId,
      content: content[0].text,
    }));
  }
  return {
    role,
    content: ofType("text")[0]?.text,
    thinking: ofType("reasoning")[0]?.text,
    images: parts.flatMap(({ source }) => source?.base64 ?? []),
    tool_calls: ofType("tool_call").map(({ id, name, arguments: text }) => ({
      id,
      function: { name, arguments: JSON.parse(text) },
    })),
  };
}

function through(dialect, turns) {
  if (dialect === "ollama") return turnsOf(parse("ollama", turns.flatMap(toOllama)));
  const body = bodyFor(dialect, turns);
  return dialect === "gemini" ? fromGemini(body) : turnsOf(CLIENTS[dialect].parse(body, {}));
}

describe("a conversation", () => {
  test.each([...PROVIDER_DIALECTS, "ollama"])(
    "comes back from %s with that dialect's reasoning",
    (dialect) => {
      forAll(
        [conversationWith(dialect === "ollama" ? "openai" : dialect)],
        (turns) => expect(unnamed(through(dialect, turns))).toEqual(unnamed(turns)),
        RUNS,
      );
    },
  );

  test("comes back from any chain of dialects", () => {
    const chain = fc.array(fc.constantFrom(...Object.keys(CLIENTS)), { minLength: 2, maxLength: 4 });
    forAll(
      [conversationWith("none"), chain],
      (turns, dialects) => {
        const last = dialects.reduce((sofar, dialect) => through(dialect, sofar), turns);
        expect(unnamed(last)).toEqual(unnamed(turns));
      },
      RUNS,
    );
  });

  test.each(WITH_BOTH_HALVES)("gives %s no other dialect's signature", (dialect) => {
    const others = ["anthropic", "responses", "gemini"].filter((other) => other !== dialect);
    forAll(
      [fc.oneof(...others.map(conversationWith))],
      (turns) => {
        const plain = turns.map(({ role, parts }) => ({
          role,
          parts: parts.filter((part) => !part.signature),
        }));
        expect(bodyFor(dialect, turns)).toEqual(bodyFor(dialect, plain));
      },
      RUNS,
    );
  });
});

const anyReply = fc.oneof(...PROVIDER_DIALECTS.map((dialect) => saidBy(dialect)));
const pieceSize = fc.integer({ min: 1, max: 9 });

function wholeReply(client, events) {
  const codec = CLIENTS[client];
  return JSON.stringify(
    codec.writeReply(codec.encodeReply(events, parse(client, HELLO), LABEL), LABEL, BILL),
  );
}

/** How an application puts a reply into its history. */
const HISTORIES = {
  openai: ({ choices }) => [choices[0].message],
  responses: ({ output }) => output,
  anthropic: ({ content }) => [{ role: "assistant", content }],
  ollama: ({ message }) => [message],
};

describe("a reply", () => {
  test.each(Object.keys(CLIENTS))("of any provider is the same turn when %s sends it back", (client) => {
    forAll(
      [anyReply, pieceSize],
      (parts, size) => {
        const history = HISTORIES[client](JSON.parse(wholeReply(client, eventsOf(parts, size))));
        expect(turnsOf(parse(client, [...HELLO, ...history]))[1]).toEqual({ role: "assistant", parts });
      },
      RUNS * 2,
    );
  });

  test.each(WITH_BOTH_HALVES)("is read back whole from %s", (dialect) => {
    forAll(
      [saidBy(dialect), pieceSize],
      (parts, size) => {
        const [codec, reading] = [PROVIDER_CODECS[dialect], readingOf(parse("ollama", HELLO))];
        const { body } = codec.readReply(wholeReply(dialect, eventsOf(parts, size)), reading);
        expect(blocksOf(codec.decodeReply(body, reading))).toEqual(parts);
      },
      RUNS,
    );
  });

  test.each(WITH_BOTH_HALVES)("is read back from a stream of %s that is cut anywhere", (dialect) => {
    forAll(
      [saidBy(dialect), pieceSize, fc.integer()],
      (parts, size, seed) => {
        const [client, request] = [CLIENTS[dialect], parse(dialect, HELLO)];
        const [encode, writer] = [client.encodeStream(request, LABEL), client.writeStream(request, LABEL)];
        const written = eventsOf(parts, size).flatMap((event) =>
          encode(event).map((one) => writer.event(one)),
        );
        const bytes = Buffer.from(written.join("") + writer.bill(BILL) + writer.end("receipt", BILL));

        const [codec, reading] = [PROVIDER_CODECS[dialect], readingOf(parse("ollama", HELLO))];
        const [sse, reader, decode] = [
          new SseDecoder(),
          codec.readStream(reading),
          codec.decodeStream(reading),
        ];
        const events = cutAnywhere(bytes, seed, 8)
          .flatMap((piece) => sse.push(piece))
          .flatMap(({ data, event }) => reader.read(data, event).event ?? [])
          .flatMap((event) => decode(event));
        expect(reader.shortfall()).toBeNull();
        expect(blocksOf(events)).toEqual(parts);
      },
      RUNS,
    );
  });
});
