import { fail } from "../errors.ts";
import { parseJsonBody } from "../json/parse.ts";
import { CR, LF, OPEN_LIST, OPEN_OBJECT, TAB } from "./lines.ts";
import { MAX_OTHER_BYTES, tooMuchElse, type Unpacker } from "./unpack.ts";

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [CLOSE_LIST, CLOSE_OBJECT] = [0x5d, 0x7d];
const LIST_DEPTH = 2;

/**
 * A JSON object whose `requests` become lines; among the fields that list is empty. It only follows
 * brackets and strings, because a receipt covers a request's own bytes, which a parser would not keep.
 */
export class InlineUnpacker implements Unpacker {
  readonly #other: number[] = [];
  #depth = 0;
  #inString = false;
  #isEscaped = false;
  /** Where the last string outside the list began, in `#other`. */
  #nameAt = 0;
  #list: "ahead" | "open" | "closed" = "ahead";

  write(chunk: Uint8Array): Uint8Array[] {
    const lines = new Uint8Array(chunk.length);
    let size = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      const isSyntax = this.#follow(byte);
      if (this.#list === "open" && this.#depth < LIST_DEPTH) this.#list = "closed";
      if (this.#list !== "open") this.#keepOther(byte, isSyntax);
      else if (isSyntax && byte === COMMA && this.#depth === LIST_DEPTH) lines[size++] = LF;
      // Like a line break, a tab is white space between values and an error inside a string.
      else lines[size++] = byte === LF || byte === CR ? TAB : byte;
    }
    return [lines.subarray(0, size)];
  }

  end(): unknown {
    if (this.#list === "open")
      fail("invalid_json", "The body ends inside requests. Check its brackets and quotes.");
    return parseJsonBody(Uint8Array.from(this.#other));
  }

  /** Whether the byte is outside every string, or opens one. */
  #follow(byte: number): boolean {
    if (this.#inString) {
      this.#inString = this.#isEscaped || byte !== QUOTE;
      this.#isEscaped = !this.#isEscaped && byte === BACKSLASH;
      return false;
    }
    if (byte === QUOTE) this.#inString = true;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.#depth--;
    return true;
  }

  #keepOther(byte: number, isSyntax: boolean): void {
    if (isSyntax && byte === QUOTE) this.#nameAt = this.#other.length;
    if (this.#other.push(byte) > MAX_OTHER_BYTES) tooMuchElse('the list "requests"');
    if (!isSyntax || byte !== OPEN_LIST || this.#depth !== LIST_DEPTH) return;
    const name = String.fromCharCode(...this.#other.slice(this.#nameAt, this.#nameAt + 10));
    if (name !== '"requests"') return;
    if (this.#list === "closed") fail("invalid_request", "The body has requests twice. Send one list.");
    this.#list = "open";
  }
}
