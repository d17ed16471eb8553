import { type Problem, withBilling } from "../../errors.ts";
import { type JsonObject, objectOrEmpty } from "../../json/types.ts";
import { NO_USAGE } from "../../money/cost.ts";
import type { Bill, ClientCodec, ReplyLabel, StreamWriter } from "../codec.ts";
import { EVENT_STREAM, receiptComment, sseEvent } from "../sse.ts";
import { encodeReply, encodeStream } from "./encode-reply.ts";
import { errorEvent } from "./errors.ts";
import { parseMessages } from "./parse.ts";
import { withKnown, writeCounts, writeUsage } from "./usage.ts";

const NO_ENDING = { stop_reason: null, stop_sequence: null, stop_details: null, container: null };

export const anthropicClient: ClientCodec = {
  parse: parseMessages,
  encodeReply,
  encodeStream,
  writeReply: (reply, label, bill) => message(reply, label, writeUsage(bill, objectOrEmpty(reply.usage))),
  writeStream: (_request, label) => new EventWriter(label),
  streamType: EVENT_STREAM,
  keepAlive: () => sseEvent({ type: "ping" }),
};

function message(fields: JsonObject, { id, model, provider }: ReplyLabel, usage: JsonObject): JsonObject {
  const names = { id, type: "message", role: "assistant", model, provider: provider ?? undefined };
  return { ...names, content: [], ...NO_ENDING, diagnostics: null, ...fields, ...names, usage };
}

/** Whatever it is given, it writes one `message_start` first and one `message_delta`, with the bill, last. */
class EventWriter implements StreamWriter {
  readonly #label: ReplyLabel;
  readonly #openBlocks = new Set<unknown>();
  #hasStarted = false;
  #reported: JsonObject = {};
  #closing: JsonObject = {};
  #ending: JsonObject = NO_ENDING;

  constructor(label: ReplyLabel) {
    this.#label = label;
  }

  event(event: JsonObject): string {
    if (event.type === "message_start") return this.#start(objectOrEmpty(event.message));
    const opening = this.#start({});
    if (event.type === "content_block_start") this.#openBlocks.add(event.index);
    if (event.type === "content_block_stop") this.#openBlocks.delete(event.index);
    if (event.type !== "message_delta") return opening + sseEvent(event);
    this.#closing = { ...this.#closing, ...event };
    this.#ending = withKnown(this.#ending, event.delta);
    this.#reported = withKnown(this.#reported, event.usage);
    return opening;
  }

  bill(bill: Bill): string {
    // A client runs a tool call once its block closes, so one that was cut short stays open.
    const unclosed = this.#ending.stop_reason ? [...this.#openBlocks] : [];
    const stops = unclosed.map((index) => ({ type: "content_block_stop", index }));
    const usage = writeUsage(bill, this.#reported);
    const closing = { type: "message_delta", ...this.#closing, delta: this.#ending, usage };
    return [...stops, closing].map(sseEvent).join("");
  }

  end(receipt: string): string {
    return receiptComment(receipt) + sseEvent({ type: "message_stop" });
  }

  error(problem: Problem, receipt?: string): string {
    return receiptComment(receipt) + sseEvent(errorEvent({ ...problem, message: withBilling(problem) }));
  }

  #start(fields: JsonObject): string {
    if (this.#hasStarted) return "";
    this.#hasStarted = true;
    this.#reported = withKnown({}, fields.usage);
    if (fields.stop_reason) this.#ending = { ...NO_ENDING, stop_reason: fields.stop_reason };
    const known = Object.entries(writeCounts(NO_USAGE, this.#reported));
    const usage = Object.fromEntries(known.map(([name, zero]) => [name, this.#reported[name] ?? zero]));
    return sseEvent({ type: "message_start", message: message(fields, this.#label, usage) });
  }
}
