import { nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { SseDecoder } from "../sse.ts";

/** Gathers a streamed chat completion of our own into one text. */
export class Answer {
  #text = "";
  #fault: string | null = null;
  #isAtLimit = false;
  readonly #events = new SseDecoder();
  readonly #maxChars: number;

  constructor(maxChars: number) {
    this.#maxChars = maxChars;
  }

  get text(): string {
    return this.#text;
  }

  get isFull(): boolean {
    return this.#text.length > this.#maxChars;
  }

  push(bytes: Uint8Array): void {
    for (const { data } of this.#events.push(bytes)) {
      if (data === "[DONE]") continue;
      const chunk = objectOrEmpty(JSON.parse(data));
      const [choice] = objectsIn(chunk.choices);
      const { content, refusal } = objectOrEmpty(choice?.delta);
      this.#text += nonEmptyString(content) ?? nonEmptyString(refusal) ?? "";
      this.#isAtLimit ||= choice?.finish_reason === "length";
      this.#fault ??= nonEmptyString(objectOrEmpty(chunk.error).message) ?? null;
    }
  }

  /** With a last line that says why it is not whole, if it is not. `ifLate` is given once its time has run out. */
  inWords(ifLate: string | null): string {
    const text = this.#text.slice(0, this.#maxChars).toWellFormed().trim();
    const note = this.note(ifLate) ?? (text === "" ? "The model gave no text." : null);
    return note === null ? text : `${text}\n\n[${note}]`.trim();
  }

  /** Why it is not whole, if it is not. */
  note(ifLate: string | null): string | null {
    if (this.isFull) return `Cut off at ${this.#maxChars} characters, the most that is sent here.`;
    if (this.#fault !== null) return ifLate ?? this.#fault;
    return this.#isAtLimit ? "Cut off at the output limit, or where the credit ran out." : null;
  }
}
