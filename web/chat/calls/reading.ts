import { createParser } from "eventsource-parser";
import { nonEmptyString, objectOrEmpty, objectsIn, parseObject } from "../../../core/json/types.ts";

/** A streamed reply so far: what it says, and the bytes that said it. */
export class Reading {
  text = "";
  reasoning = "";
  finishReason: string | null = null;
  error: string | null = null;
  receipt: string | null = null;
  /** Whether its last event has arrived. */
  hasEnded = false;
  readonly chunks: Uint8Array<ArrayBuffer>[] = [];

  private readonly decoder = new TextDecoder();
  private readonly parser = createParser({
    onEvent: ({ data }) => this.take(data),
    onComment: (comment) => {
      this.receipt = /^receipt (\S+)$/.exec(comment)?.[1] ?? this.receipt;
    },
  });

  push(chunk: Uint8Array<ArrayBuffer>): void {
    this.chunks.push(chunk);
    this.parser.feed(this.decoder.decode(chunk, { stream: true }));
  }

  private take(data: string): void {
    const event = parseObject(data) ?? {};
    const [choice = {}] = objectsIn(event.choices);
    const { content, refusal, reasoning } = objectOrEmpty(choice.delta);
    this.text += nonEmptyString(content) ?? nonEmptyString(refusal) ?? "";
    this.reasoning += nonEmptyString(reasoning) ?? "";
    this.finishReason = nonEmptyString(choice.finish_reason) ?? this.finishReason;
    this.error = nonEmptyString(objectOrEmpty(event.error).message) ?? this.error;
    this.hasEnded ||= data === "[DONE]" || this.error !== null;
  }
}
