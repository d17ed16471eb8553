import type { StreamWriter } from "../../core/dialects/codec.ts";
import { type EventTranslator, translateStream } from "../../core/dialects/translate-reply.ts";
import { type ReplyGuard, replyGuard } from "../../core/guardrails/output.ts";
import type { JsonObject } from "../../core/json/types.ts";
import { type Call, crossingOf } from "./call.ts";
import type { Exchange } from "./exchange.ts";
import { asWithheld, type Withheld } from "./withheld.ts";

/** Turns a provider's events into the text that the caller gets: translated, screened and written. */
export class Scribe {
  /** The last of a stream that came whole. It is sent with the bill. */
  closing = "";
  /** Set once a guardrail has stopped the answer. Nothing more is written. */
  withheld: Withheld | null = null;
  readonly #call: Call;
  readonly #translator: EventTranslator;
  readonly #guard: ReplyGuard | null;
  readonly #writer: StreamWriter;

  constructor(call: Call, exchange: Exchange, writer: StreamWriter) {
    this.#call = call;
    this.#translator = translateStream(crossingOf(call, exchange));
    this.#guard = replyGuard(call.request);
    this.#writer = writer;
  }

  event(event: JsonObject): string {
    return this.#write(this.#translator.event(event));
  }

  end(): void {
    this.closing = this.#write(this.#translator.end()) + this.#cleared(() => this.#guard?.end() ?? []);
  }

  #write(events: JsonObject[]): string {
    return events.reduce(
      (text, event) => text + this.#cleared(() => this.#guard?.event(event) ?? [event]),
      "",
    );
  }

  #cleared(screen: () => JsonObject[]): string {
    if (this.withheld) return "";
    let text = "";
    try {
      for (const event of screen()) {
        text += this.#writer.event(event);
        this.#call.trace?.note("event", event);
      }
    } catch (error) {
      this.withheld = asWithheld(error);
    }
    return text;
  }
}
