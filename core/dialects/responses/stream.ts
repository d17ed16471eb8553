import { type Failure, failure } from "../../calls/attempt.ts";
import {
  isObject,
  type JsonObject,
  nonEmptyString,
  objectOrEmpty,
  objectsIn,
  parseObject,
} from "../../json/types.ts";
import { MAX_REPLY_BYTES } from "../../limits.ts";
import type { Reading, StreamReader, StreamStep } from "../codec.ts";
import { bytesOf, isAnswer, unparsedEvent } from "../reading.ts";
import { failureIn } from "./errors.ts";
import { ITEM_ADDED, ITEM_DONE, isTerminal } from "./events.ts";
import { itemId } from "./ids.ts";
import { itemBytes, noteFinish, repairItem, repairPart } from "./output.ts";
import { readUsage } from "./usage.ts";

const ABOUT_AN_ITEM =
  /^response\.(output_item|content_part|output_text|refusal|reasoning|function_call|custom_tool)/;
const IN_CONTENT = /^response\.(content_part|output_text|refusal|reasoning_text)\./;

const partIndex = (given: unknown) => (typeof given === "number" ? given : 0);

interface Slot {
  index: number;
  item?: JsonObject;
  isDone: boolean;
  countedBytes: number;
}

/**
 * Meters a provider's events, and repairs them for strict clients. In what it gives, items count from 0
 * without gaps, and the terminal event lists every one of them at its index.
 */
export class EventReader implements StreamReader {
  readonly #reading: Reading;
  readonly #slots: Slot[] = [];
  /** By the provider's index, and by each id that it has given the item. */
  readonly #known = new Map<unknown, Slot>();
  #keptChars = 0;
  #isWhole = false;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  read(data: string, eventName: string | undefined): StreamStep {
    const event = parseObject(data);
    if (!event) return unparsedEvent(data, eventName);
    const type = nonEmptyString(event.type) ?? eventName ?? "";
    event.type = type;
    if (type === "error" || event.error) return failureIn(event);
    // Keep-alives are ours to send, and OpenAI's SDK throws on a kind that it does not know.
    if (!type.startsWith("response.")) return { kind: "nothing" };
    if (isTerminal(event) || type === "response.failed") return this.#end(event);
    if (!("output_index" in event) && !ABOUT_AN_ITEM.test(type)) return { kind: "event", event };

    const keys = this.#known.size;
    this.#readItemEvent(event, type);
    // Items are kept, to be repeated at the end, so even a stream needs a bound.
    if (event.item || this.#known.size > keys) this.#keptChars += data.length;
    return this.#keptChars > MAX_REPLY_BYTES ? failure("reply_too_large") : { kind: "event", event };
  }

  shortfall(): Failure | null {
    const { request, meter } = this.#reading;
    if (!isAnswer(meter, request)) return failure("empty_reply");
    return this.#isWhole ? null : failure("truncated");
  }

  #readItemEvent(event: JsonObject, type: string): void {
    const slot = this.#slotOf(event);
    event.output_index = slot.index;
    if (type === ITEM_ADDED || type === ITEM_DONE) {
      event.item = this.#place(slot, objectOrEmpty(event.item), type === ITEM_DONE);
      return;
    }
    event.item_id = slot.item?.id ?? event.item_id ?? itemId("message", this.#reading.callId, slot.index);
    if (IN_CONTENT.test(type)) event.content_index = partIndex(event.content_index);
    else if (type.startsWith("response.reasoning_summary"))
      event.summary_index = partIndex(event.summary_index);
    if (isObject(event.part)) event.part = repairPart(event.part);
    if (type === "response.output_text.delta" || type === "response.output_text.done") event.logprobs ??= [];
    if (type === "response.function_call_arguments.done") event.name ??= slot.item?.name;
    if (!type.endsWith(".delta")) return;
    event.delta ??= "";
    this.#count(slot, bytesOf(event.delta));
  }

  #slotOf({ type, output_index: index, item_id, item }: JsonObject): Slot {
    const id = nonEmptyString(item_id ?? objectOrEmpty(item).id);
    const keys = [id, typeof index === "number" ? index : undefined].filter((key) => key !== undefined);
    const [found] =
      keys.length > 0 ? keys.flatMap((key) => this.#known.get(key) ?? []) : this.#slots.slice(-1);
    // Some servers give every item the same index, or none.
    const slot =
      found && type !== ITEM_ADDED && !(found.isDone && id && id !== found.item?.id) ? found : this.#add();
    for (const key of keys) this.#known.set(key, slot);
    return slot;
  }

  #add(): Slot {
    const slot = { index: this.#slots.length, isDone: false, countedBytes: 0 };
    this.#slots.push(slot);
    return slot;
  }

  #place(slot: Slot, given: JsonObject, isDone: boolean): JsonObject {
    const status = isDone ? "completed" : "in_progress";
    const item = repairItem(given, {
      callId: this.#reading.callId,
      index: slot.index,
      status,
      before: slot.item,
    });
    Object.assign(slot, { item, isDone });
    if (item.type === "reasoning") this.#reading.meter.isThinking = true;
    this.#count(slot, isDone ? Math.max(itemBytes(item) - slot.countedBytes, 0) : bytesOf(item.name));
    return item;
  }

  #count(slot: Slot, bytes: number): void {
    slot.countedBytes += bytes;
    this.#reading.meter.countOutput(bytes);
  }

  #end(event: JsonObject): StreamStep {
    const { meter } = this.#reading;
    const given = objectOrEmpty(event.response);
    if (event.type === "response.failed" || given.status === "failed" || given.error) {
      meter.report(readUsage(given));
      return failureIn(given);
    }
    // An item may be finished, or even first shown, only here.
    for (const [position, item] of objectsIn(given.output).entries()) {
      const slot = this.#known.get(nonEmptyString(item.id)) ?? this.#slots[position] ?? this.#add();
      if (!slot.isDone) this.#place(slot, item, true);
    }
    meter.report(readUsage(given));
    if (this.#slots.some(({ isDone }) => !isDone)) return failure("truncated");

    const isIncomplete = event.type === "response.incomplete" || given.status === "incomplete";
    const status = isIncomplete ? "incomplete" : "completed";
    const response = { ...given, status, output: this.#slots.map(({ item }) => item) };
    noteFinish(response, meter);
    this.#isWhole = true;
    return { kind: "end", event: { type: `response.${status}`, response } };
  }
}
