import { hasSecretName } from "../redaction/named.ts";
import { normalize } from "../redaction/normalize.ts";
import { matchAt } from "../redaction/spans.ts";
import { UNSPACED } from "./phrases.ts";
import type { Screen } from "./screen.ts";

// An answer is cut into passages that no match can straddle, and each is screened alone. Where it is cut
// depends only on the text, and a whole answer is cut in the same way. So how it arrives changes nothing.

/** A line break, or a word with the spaces before it. The bounds keep a long word from being read again and again. */
const WORD = new RegExp(
  String.raw`\n|[ \t]{0,64}(?:[${UNSPACED}]|[^ \t\n${UNSPACED}]{1,1024})|[ \t]{1,64}`,
  "y",
);
const BREAKS_BEFORE = new RegExp(String.raw`^[ \t${UNSPACED}]`);
const BREAKS_AFTER = new RegExp(String.raw`[ \t\n${UNSPACED}]$`);

/** A group of a phone number, a card or an IBAN. */
const GROUP = /[\d)]$|^[A-Z\d]{4}$|[A-Z]{2}\d\d(?:[A-Z\d]{4})+$/;
/** A word that makes a secret of the next, or a list's marker, which counts toward an indent. */
const LEAD_IN = /(?:bearer|variable|^-u|^--user|^--proxy-user|^[-*+•]|^\d{1,3}\.)$/i;
const SIGN = /^[:=：]/;
const MAY_NAME = /[:=："]|--/;
/** Follows the first word of a line, and gives a value that is still open every way to go on. */
const PROBE = ` 1\nvalue: 1\n" ' \` """ ''' ” ’`;

/** More than a secret's name with its sign. */
const TAIL_CHARS = 400;
/** A passage this long ends at any word that nothing open reaches. */
const LONG_CHARS = 32_000;
/** And this long, at once. */
export const MAX_HELD_CHARS = 2 * LONG_CHARS;
/** A passage is probed again only once it has grown by this much, which keeps the time linear. */
const PROBE_GROWTH = 1.25;

/** One run of an answer, such as its content or a call's arguments. Each method gives what may now be shown. */
export interface Run {
  push(piece: string): string;
  end(): string;
}

export class TextRun implements Run {
  readonly #screen: Screen;
  /** The last word, which may not be whole. */
  #unread = "";
  #passage = "";
  /** The end of the passage, as a reader sees it. */
  #tail = "";
  #lastWord = "";
  #isAtBreak = false;
  #isAtLineStart = true;
  /** Whether the passage has a secret's name, or the start of a private key, whose value may run over lines. */
  #mayBeOpen = false;
  #probeAtChars = 0;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  push(piece: string): string {
    return this.#read(this.#unread + piece, false);
  }

  end(): string {
    return this.#read(this.#unread, true) + this.#release();
  }

  #read(text: string, isLast: boolean): string {
    let shown = "";
    let at = 0;
    while (at < text.length) {
      const word = matchAt(WORD, text, at)?.[0] ?? "";
      if (!isLast && at + word.length === text.length) break;
      at += word.length;
      const seen = normalize(word);
      if (this.#mayCutBefore(word, seen.trim())) shown += this.#release();
      this.#add(word, seen);
    }
    this.#unread = text.slice(at);
    return shown;
  }

  #mayCutBefore(word: string, visible: string): boolean {
    const chars = this.#passage.length;
    if (chars >= MAX_HELD_CHARS) return true;
    const isLong = chars >= LONG_CHARS;
    if (chars === 0 || visible === "" || !(this.#isAtBreak || BREAKS_BEFORE.test(word))) return false;
    const last = this.#lastWord;
    const joinsLast = !this.#isAtLineStart && (GROUP.test(last) || LEAD_IN.test(last));
    if (joinsLast || SIGN.test(visible) || this.#screen.phrases?.mayContinue(last)) return false;
    if (!this.#mayBeOpen) return true;

    // Comments may stand between a name and its value.
    if (!(this.#isAtLineStart || isLong) || visible === "#" || chars < this.#probeAtChars) return false;
    this.#probeAtChars = chars * PROBE_GROWTH;
    const found = this.#screen.find(this.#passage + word + PROBE);
    return !found.some(({ spans }) => spans.some(([, end]) => end > chars));
  }

  #add(word: string, seen: string): void {
    this.#passage += word;
    this.#tail = this.#tail.slice(-TAIL_CHARS) + seen;
    const visible = seen.trim();
    if (visible !== "") this.#lastWord = visible;
    this.#isAtBreak = BREAKS_AFTER.test(word);
    this.#isAtLineStart = word === "\n" || (this.#isAtLineStart && visible === "");
    if (this.#mayBeOpen || !MAY_NAME.test(seen)) return;
    this.#mayBeOpen =
      (this.#screen.looksFor("token") && this.#tail.includes("-----BEGIN")) ||
      (this.#screen.looksFor("named_secret") && hasSecretName(this.#tail));
  }

  #release(): string {
    const passage = this.#passage;
    this.#passage = "";
    this.#tail = "";
    this.#mayBeOpen = false;
    this.#probeAtChars = 0;
    return this.#screen.text(passage);
  }
}
