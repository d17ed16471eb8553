import { type Failure, failure } from "../../calls/attempt.ts";
import type { FinishReason, Meter, ReportedUsage } from "../../calls/meter.ts";
import { parseExactObject } from "../../json/parse.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn, parseObject } from "../../json/types.ts";
import type { Reading, StreamReader, WholeReply } from "../codec.ts";
import { bytesOf, isAnswer, tokenCount, unparsedEvent, unparsedReply } from "../reading.ts";
import { errorIn } from "./errors.ts";

// A whole reply and each chunk of a stream have the same form.

const FILTERS = [
  "SAFETY",
  "RECITATION",
  "LANGUAGE",
  "BLOCKLIST",
  "PROHIBITED_CONTENT",
  "SPII",
  "IMAGE_SAFETY",
];

/** Any other word, such as MALFORMED_FUNCTION_CALL, says that the model failed to finish. */
const FINISH_WORDS = new Map<string, FinishReason>([
  ["STOP", "stop"],
  ["MAX_TOKENS", "length"],
  ["CONTINUATION", "length"],
  ...FILTERS.map((word) => [word, "content_filter"] as const),
]);

export function partsIn(chunk: JsonObject): JsonObject[] {
  return objectsIn(objectOrEmpty(objectsIn(chunk.candidates)[0]?.content).parts);
}

export function readReply(text: string, { request, meter }: Reading): WholeReply | Failure {
  const body = parse(text);
  if (!body) return unparsedReply(text);
  if (request.operation === "embedding")
    return errorIn(body) ?? readEmbeddings(body, request.size.prompts, meter);
  const fault = new Tally(meter).add(body, "STOP");
  return fault ?? (isAnswer(meter, request) ? { kind: "reply", body } : failure("empty_reply"));
}

export function readStream({ request, meter }: Reading): StreamReader {
  const tally = new Tally(meter);
  return {
    read(data, eventName) {
      const event = parse(data);
      if (!event) return unparsedEvent(data, eventName);
      return tally.add(event) ?? { kind: "event", event };
    },
    shortfall() {
      if (!isAnswer(meter, request)) return failure("empty_reply");
      return meter.finishReason ? null : failure("truncated");
    },
  };
}

/** A call's arguments come as an object, where a 64-bit id must keep its digits. */
function parse(text: string): JsonObject | null {
  return text.includes('"functionCall"') ? parseExactObject(text) : parseObject(text);
}

class Tally {
  readonly #meter: Meter;
  #hasCalls = false;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  /** `assumed` is the finish word of a chunk that has none. */
  add(chunk: JsonObject, assumed?: string): Failure | null {
    const error = errorIn(chunk);
    if (error) return error;
    const parts = partsIn(chunk);
    // No client dialect has a place for a picture, and it must not be charged for unseen.
    if (parts.some((part) => part.inlineData)) return failure("malformed_reply");
    const given = nonEmptyString(objectsIn(chunk.candidates)[0]?.finishReason);
    const word = given === "FINISH_REASON_UNSPECIFIED" ? assumed : (given ?? assumed);
    const reason = word && FINISH_WORDS.get(word);
    if (word && !reason) return failure("error_in_reply");

    for (const part of parts) this.#count(part);
    const blocked = nonEmptyString(objectOrEmpty(chunk.promptFeedback).blockReason);
    if (blocked) this.#meter.finish("content_filter", FILTERS.includes(blocked) ? blocked : null);
    else if (reason) this.#meter.finish(reason === "stop" && this.#hasCalls ? "tool_calls" : reason, word);
    this.#meter.report(readUsage(objectOrEmpty(chunk.usageMetadata), this.#meter));
    return null;
  }

  #count({ text, functionCall }: JsonObject): void {
    this.#hasCalls ||= Boolean(functionCall);
    const { name, args } = objectOrEmpty(functionCall);
    this.#meter.countOutput(bytesOf(text) + bytesOf(name) + bytesOf(JSON.stringify(args)));
  }
}

/** The prompt count includes cached tokens, and the candidates' count excludes thoughts. */
function readUsage(usage: JsonObject, meter: Meter): ReportedUsage {
  const prompt = tokenCount(usage.promptTokenCount);
  const visible = tokenCount(usage.candidatesTokenCount);
  const reasoning = tokenCount(usage.thoughtsTokenCount);
  // A zero is left out, and so is a count that is not known yet: only the last chunk tells them apart.
  const isKnown =
    visible !== undefined || (meter.finishReason !== null && usage.totalTokenCount !== undefined);
  return {
    prompt,
    completion: isKnown ? (visible ?? 0) + (reasoning ?? 0) : undefined,
    reasoning,
    cacheRead: tokenCount(usage.cachedContentTokenCount),
  };
}

function readEmbeddings(body: JsonObject, inputs: number, meter: Meter): WholeReply | Failure {
  const vectors = objectsIn(body.embeddings).filter(
    ({ values }) => Array.isArray(values) && values.length > 0,
  );
  if (vectors.length !== inputs) return failure(vectors.length === 0 ? "empty_reply" : "malformed_reply");
  meter.report({ prompt: tokenCount(objectOrEmpty(body.usageMetadata).promptTokenCount) });
  meter.finish("stop", "STOP");
  return { kind: "reply", body: { embeddings: vectors } };
}
