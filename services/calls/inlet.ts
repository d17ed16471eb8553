import { type Failure, failure } from "../../core/calls/attempt.ts";
import type { StreamReader } from "../../core/dialects/codec.ts";
import { SseDecoder, type SseEvent } from "../../core/dialects/sse.ts";
import type { JsonObject } from "../../core/json/types.ts";
import type { Exchange } from "./exchange.ts";
import { ReadAhead } from "./read-ahead.ts";

/** Bounds what a provider can make us hold by sending events that never come to content. */
const MAX_BYTES_BEFORE_CONTENT = 16 * 1024 * 1024;

/** A provider's stream, read on demand as metered and repaired events. */
export class Inlet {
  readonly kind = "stream";
  /** Set when the stream is over: what cut it short, or null if it was whole. */
  ending: Failure | null | undefined;
  bytesRead = 0;
  readonly #exchange: Exchange;
  readonly #body: ReadAhead;
  readonly #decoder = new SseDecoder();
  readonly #reader: StreamReader;
  #events: JsonObject[] = [];

  private constructor(exchange: Exchange, body: ReadableStream<Uint8Array>) {
    this.#exchange = exchange;
    this.#body = new ReadAhead(body);
    exchange.signal.addEventListener("abort", () => this.#body.close());
    this.#reader = exchange.codec.readStream(exchange.reading);
  }

  /** Reads as far as the first content. Until then a failure is unseen, and another provider can be tried. */
  static async open(exchange: Exchange, response: Response): Promise<Inlet | Failure> {
    if (!response.body) return failure("empty_reply");
    // A provider that answers a stream request with plain JSON is reporting an error, or cannot stream.
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    const inlet = new Inlet(exchange, response.body);
    const { meter } = exchange.reading;
    while (!meter.hasOutput && inlet.ending === undefined) {
      if (inlet.bytesRead > MAX_BYTES_BEFORE_CONTENT) return failure("reply_too_large");
      await inlet.read();
      if (meter.isThinking) exchange.excuseSilence();
    }
    if (!meter.hasOutput && inlet.ending) {
      return isJson && inlet.ending.code === "empty_reply" ? failure("malformed_reply") : inlet.ending;
    }
    exchange.noteFirstToken();
    return inlet;
  }

  get isBehind(): boolean {
    return this.#body.isBehind;
  }

  /** The events read since the last time. */
  take(): JsonObject[] {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  /** Waits for the provider's next bytes. */
  async read(): Promise<void> {
    let bytes: Uint8Array | null;
    try {
      bytes = await this.#body.read();
    } catch (error) {
      // A failed stream keeps its error, whose stack refers to us and so to the stream. The runtime cannot
      // collect that cycle. Once a stack has been read it is only text.
      if (error instanceof Error) void error.stack;
      this.#exchange.reading.meter.wasDropped = true;
      // A connection that drops after the last choice has finished lost, at most, the usage.
      this.ending = this.#reader.shortfall() && this.#exchange.interruption();
      return;
    }
    this.bytesRead += bytes?.byteLength ?? 0;
    if (bytes) this.#exchange.received(bytes);
    this.#accept(bytes ? this.#decoder.push(bytes) : this.#decoder.end());
    if (this.ending !== undefined) return;
    if (this.#decoder.overflowed) this.ending = failure("reply_too_large");
    else if (!bytes) this.ending = this.#reader.shortfall();
  }

  #accept(events: SseEvent[]): void {
    for (const { data, event } of events) {
      const step = this.#reader.read(data, event);
      if ("event" in step && step.event) this.#events.push(step.event);
      if (step.kind !== "end" && step.kind !== "failure") continue;
      this.ending = step.kind === "end" ? this.#reader.shortfall() : step;
      return;
    }
  }
}
