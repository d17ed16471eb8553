import { type Failure, failure } from "../../calls/attempt.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn, parseObject } from "../../json/types.ts";
import type { Reading, StreamReader, StreamStep } from "../codec.ts";
import { bytesOf, unparsedEvent } from "../reading.ts";
import { errorIn } from "./errors.ts";
import { blockBytes, hasAnswered, readFinish, repairBlock } from "./reply.ts";
import { readUsage, withKnown } from "./usage.ts";

const NOTHING = { kind: "nothing" } as const;

/** The field in which each kind of delta has its text. */
const DELTA_FIELDS = new Map<unknown, string>([
  ["text_delta", "text"],
  ["thinking_delta", "thinking"],
  ["input_json_delta", "partial_json"],
  ["compaction_delta", "content"],
]);

/** Meters a provider's events, and repairs them for strict clients. */
export class EventReader implements StreamReader {
  readonly #reading: Reading;
  /** Clients find a block by its place in the message, whatever number the provider gave it. */
  readonly #places = new Map<unknown, number>();
  #blocks = 0;
  #usage: JsonObject = {};

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  read(data: string, eventName: string | undefined): StreamStep {
    const event = parseObject(data);
    if (eventName === "error") return errorIn(event ?? {}) ?? failure("error_in_reply");
    if (!event) return unparsedEvent(data, eventName);
    event.type = nonEmptyString(event.type) ?? eventName;
    return errorIn(event) ?? this.#step(event);
  }

  shortfall(): Failure | null {
    if (!hasAnswered(this.#reading)) return failure("empty_reply");
    return this.#reading.meter.finishReason ? null : failure("truncated");
  }

  #step(event: JsonObject): StreamStep {
    switch (event.type) {
      case undefined:
      case "ping":
        return NOTHING;
      case "message_stop":
        return { kind: "end" };
      case "message_start":
        event.message = this.#start(objectOrEmpty(event.message));
        break;
      case "content_block_start":
        this.#places.set(event.index, this.#blocks);
        event.index = this.#blocks;
        event.content_block = this.#open(objectOrEmpty(event.content_block));
        break;
      case "content_block_delta":
      case "content_block_stop":
        event.index = this.#places.get(event.index);
        if (event.index === undefined) return event.delta ? failure("malformed_reply") : NOTHING;
        if (event.type === "content_block_delta") event.delta = this.#grow(objectOrEmpty(event.delta));
        break;
      case "message_delta":
        this.#report(event.usage);
        readFinish(objectOrEmpty(event.delta).stop_reason, this.#reading.meter);
        break;
    }
    return { kind: "event", event };
  }

  #start(message: JsonObject): JsonObject {
    // A call that comes from the provider's code sandbox is whole in this first event.
    const content = objectsIn(message.content).map((block) => this.#open(block));
    const usage = objectOrEmpty(message.usage);
    readFinish(message.stop_reason, this.#reading.meter);
    // Otherwise the output count here is a placeholder, and so is a prompt of no tokens.
    this.#usage = message.stop_reason ? usage : { ...usage, output_tokens: undefined };
    if (readUsage(this.#usage).prompt) this.#report({});
    return { ...message, content };
  }

  #open(given: JsonObject): JsonObject {
    const { callId, meter } = this.#reading;
    const block = repairBlock(given, callId, this.#blocks++);
    meter.countOutput(blockBytes(block));
    if (block.type === "thinking") meter.isThinking = true;
    return block;
  }

  #grow(delta: JsonObject): JsonObject {
    const field = DELTA_FIELDS.get(delta.type);
    if (field === undefined) return delta;
    // A compaction that failed says so with a null.
    if (field !== "content") delta[field] = nonEmptyString(delta[field]) ?? "";
    this.#reading.meter.countOutput(bytesOf(delta[field]));
    return delta;
  }

  #report(usage: unknown): void {
    this.#usage = withKnown(this.#usage, usage);
    this.#reading.meter.report(readUsage(this.#usage));
  }
}
