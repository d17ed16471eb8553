// Anything but a WaybillError, thrown from here, would reach a caller as a 500.
import { describe, expect, test } from "vitest";
import { anthropicClient } from "../../core/dialects/anthropic/client.ts";
import {
  ollamaChat,
  ollamaEmbed,
  ollamaEmbeddings,
  ollamaGenerate,
} from "../../core/dialects/ollama/client.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { PROVIDER_CODECS } from "../../core/dialects/providers.ts";
import { rerankClient } from "../../core/dialects/rerank/client.ts";
import { responsesClient } from "../../core/dialects/responses/client.ts";
import { SseDecoder } from "../../core/dialects/sse.ts";
import { translateReply, translateStream } from "../../core/dialects/translate-reply.ts";
import { upstreamRequest } from "../../core/dialects/translate-request.ts";
import { WaybillError } from "../../core/errors.ts";
import { ceilingAt } from "../../core/routing/eligibility.ts";
import { CONTENT_ROUTES } from "../support/callers/index.ts";
import { offerOf, readingOf, wire } from "../support/codecs.ts";
import { damagedJson, fuzz, outcomeOf } from "../support/fuzz.ts";
import { SERVICES } from "../support/services/index.ts";
import { turnOf } from "../support/services/turns.ts";

const CLIENTS = {
  "/v1/chat/completions": openAiClient("chat", "openai"),
  "/v1/completions": openAiClient("completion", "openai"),
  "/v1/embeddings": openAiClient("embedding", "openai"),
  "/v1/rerank": rerankClient,
  "/v1/responses": responsesClient,
  "/v1/messages": anthropicClient,
  "/api/chat": ollamaChat,
  "/api/generate": ollamaGenerate,
  "/api/embed": ollamaEmbed,
  "/api/embeddings": ollamaEmbeddings,
};
const DIALECTS = Object.keys(SERVICES);
const OFFERS = Object.fromEntries(
  DIALECTS.map((dialect) => [dialect, offerOf(dialect, { reasoning: true })]),
);
const LABEL = { id: "gen-1", createdAt: 0, model: "m", provider: "p" };

const routesAt = (path) => CONTENT_ROUTES.filter((route) => route.path === path);

test.each(Object.keys(CLIENTS))(
  "a damaged request to %s is refused, or goes to each dialect",
  async (path) => {
    const samples = routesAt(path).map(({ marked }) => ({ model: "m", ...marked }));
    const outcomes = await fuzz(damagedJson(samples), (json) =>
      outcomeOf(WaybillError, () => {
        const request = CLIENTS[path].parse(json, {});
        const able = DIALECTS.filter((dialect) =>
          PROVIDER_CODECS[dialect].operations.includes(request.operation),
        );
        return Promise.all(
          able.map((dialect) =>
            outcomeOf(WaybillError, () => wire(upstreamRequest(request, OFFERS[dialect]))),
          ),
        );
      }),
    );
    expect(Object.keys(outcomes).sort()).toEqual(["read", "refused"]);
  },
);

const TURNS = [
  turnOf({ text: "Sunny, and warm." }),
  turnOf({ reasoning: "Look it up.", text: "Looking.", calls: [{ name: "look", input: { city: "Oslo" } }] }),
];
const CHATS = ["/v1/chat/completions", "/v1/responses", "/v1/messages", "/api/chat"];

/** Counts that a bill can be made from, whatever the provider said. */
function billOf({ meter, request }, offer) {
  const { usage } = meter.usage(request.size, ceilingAt(request, offer), true);
  for (const count of Object.values(usage).filter((value) => typeof value === "number"))
    expect(Number.isSafeInteger(count) && count >= 0, JSON.stringify(usage)).toBe(true);
  return { usage, costPico: 1n };
}

describe.each(DIALECTS.flatMap((dialect) => CHATS.map((path) => [dialect, path])))(
  "from %s to %s,",
  (dialect, path) => {
    const [client, offer, provider] = [CLIENTS[path], OFFERS[dialect], PROVIDER_CODECS[dialect]];
    const [whole, streamed] = routesAt(path).map((route) => client.parse(route.body("m"), {}));
    const sent = (request) => wire(upstreamRequest(request, offer).body);

    test("a damaged reply is a provider's failure, or is written as JSON", async () => {
      const samples = TURNS.map((turn) => SERVICES[dialect].wholeOf(turn, sent(whole)));
      const outcomes = await fuzz(damagedJson(wire(samples)), (json) => {
        const reading = readingOf(whole);
        const reply = provider.readReply(JSON.stringify(json), reading);
        if (reply.kind === "failure") return reply.kind;
        const body = translateReply({ client, offer, reading, label: LABEL }, reply.body);
        return typeof JSON.parse(JSON.stringify(client.writeReply(body, LABEL, billOf(reading, offer))));
      });
      expect(Object.keys(outcomes).sort()).toEqual(["failure", "object"]);
    });

    test("a damaged stream is a provider's failure, or is written to its end", async () => {
      const samples = TURNS.map((turn) =>
        new SseDecoder()
          .push(Buffer.from(SERVICES[dialect].eventsOf(turn, sent(streamed)).join("")))
          .map(({ data }) => (data === "[DONE]" ? data : JSON.parse(data))),
      );
      const outcomes = await fuzz(damagedJson(samples), (events) => {
        const reading = readingOf(streamed);
        const reader = provider.readStream(reading);
        const translator = translateStream({ client, offer, reading, label: LABEL });
        const writer = client.writeStream(streamed, LABEL);
        for (const event of events) {
          const step = reader.read(event === "[DONE]" ? event : JSON.stringify(event), undefined);
          if (step.kind === "failure") return step.kind;
          for (const translated of step.event ? translator.event(step.event) : []) writer.event(translated);
          if (step.kind === "end") break;
        }
        if (reader.shortfall()) return "failure";
        for (const translated of translator.end()) writer.event(translated);
        const bill = billOf(reading, offer);
        expect(writer.bill(bill) + writer.end("the.receipt", bill)).toContain("the.receipt");
        return "ended";
      });
      expect(Object.keys(outcomes).sort()).toEqual(["ended", "failure"]);
    });
  },
);
