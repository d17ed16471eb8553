import type { Problem } from "../../errors.ts";
import { isObject, type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import type { Bill, ReplyLabel, StreamWriter } from "../codec.ts";
import { receiptComment, sseEvent } from "../sse.ts";
import { Announcer } from "./announcer.ts";
import { labelled } from "./envelope.ts";
import { streamError } from "./errors.ts";
import { ITEM_DONE, isTerminal, itemDone } from "./events.ts";

/**
 * Numbers the events, and supplies those that a provider skipped and clients need.
 *
 * The terminal event comes after the receipt, so its hash cannot cover it. The output in that event is
 * therefore made only of items that were sent before, each in its `response.output_item.done`.
 */
export class EventWriter implements StreamWriter {
  readonly #label: ReplyLabel;
  #sequence = 0;
  #response: JsonObject = {};
  #bill: Bill | undefined;
  readonly #announcer = new Announcer();
  readonly #done = new Map<number, JsonObject>();

  constructor(label: ReplyLabel) {
    this.#label = label;
  }

  event(event: JsonObject): string {
    if (isObject(event.response)) this.#response = event.response;
    const opening = event.type === "response.created" ? "" : this.#opening();
    if (!isTerminal(event)) return opening + this.#write(this.#announcer.complete(event));
    const unsent = objectsIn(this.#response.output).map((item, index) =>
      this.#done.has(index) ? "" : this.event(itemDone(item, index)),
    );
    return opening + unsent.join("");
  }

  /** The usage is in the terminal event, and the receipt states the same counts and cost itself. */
  bill(bill: Bill): string {
    this.#bill = bill;
    return "";
  }

  end(receipt: string, bill: Bill): string {
    const status = this.#response.status === "incomplete" ? "incomplete" : "completed";
    return receiptComment(receipt) + this.#unsent(() => this.#terminal({ status }, bill));
  }

  /** Both events, as OpenAI sends them: its SDKs throw on the first, and Codex reads the second. */
  error(problem: Problem, receipt?: string): string {
    const error = streamError(problem);
    const flat = { ...error, param: problem.param ?? null };
    const event = {
      type: "error",
      ...flat,
      error: { type: problem.type, ...flat, metadata: problem.metadata },
    };
    const ending = { status: "failed", error, incomplete_details: null };
    const bill = receipt ? this.#bill : undefined;
    return (
      receiptComment(receipt) +
      this.#unsent(() => this.#opening() + this.#numbered(event) + this.#terminal(ending, bill))
    );
  }

  /** An ending may be replaced by another, so it uses up no numbers. */
  #unsent(write: () => string): string {
    const sequence = this.#sequence;
    const text = write();
    this.#sequence = sequence;
    return text;
  }

  #opening(): string {
    return this.#sequence === 0 ? this.#write([{ type: "response.created", response: this.#response }]) : "";
  }

  #terminal(ending: JsonObject, bill: Bill | undefined): string {
    const output = [...this.#done].sort(([a], [b]) => a - b).map(([, item]) => item);
    const response = labelled(
      { ...this.#response, ...ending, output, output_text: undefined },
      this.#label,
      bill,
    );
    return this.#numbered({ type: `response.${ending.status}`, response });
  }

  #write(events: JsonObject[]): string {
    let text = "";
    for (const event of events) {
      if (event.type === ITEM_DONE) this.#done.set(Number(event.output_index), objectOrEmpty(event.item));
      if (isObject(event.response)) {
        event.response = labelled({ ...event.response, status: "in_progress", output: [] }, this.#label);
      }
      text += this.#numbered(event);
    }
    return text;
  }

  #numbered(event: JsonObject): string {
    event.sequence_number = this.#sequence++;
    return sseEvent(event);
  }
}
