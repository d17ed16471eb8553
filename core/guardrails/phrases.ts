import { normalize } from "../redaction/normalize.ts";
import type { Span } from "../redaction/spans.ts";

/** Scripts that put no spaces between words, with their punctuation: Thai, Lao, kana and Han. */
export const UNSPACED = String.raw`\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff01\uff0c\uff1b\uff1f`;

const LETTER = String.raw`[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\d]`;
const IS_LETTER = new RegExp(`^${LETTER}$`, "u");
const WORDS = new RegExp(`[${UNSPACED}]|[^\\s${UNSPACED}]+`, "g");

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Denied phrases, in any letter case and with any white space between their words. "Rat" is not found in "rate". */
export class Phrases {
  readonly #whole: RegExp;
  readonly #opening: RegExp | null;

  constructor(given: string[]) {
    const spellings = given.flatMap((phrase) => [phrase.normalize("NFC"), phrase.normalize("NFD")]);
    // The longest first, so that one which begins another leaves no rest.
    const phrases = [...new Set(spellings.map((phrase) => normalize(phrase).trim()))].sort(
      (a, b) => b.length - a.length,
    );
    const edge = (char: string | undefined, look: string) =>
      IS_LETTER.test(char ?? "") ? `(?${look}${LETTER})` : "";
    const patterns = phrases.map(
      (phrase) =>
        edge(phrase[0], "<!") + phrase.split(/\s+/).map(escaped).join("\\s+") + edge(phrase.at(-1), "!"),
    );
    this.#whole = new RegExp(patterns.join("|"), "giu");
    const leading = new Set(phrases.flatMap((phrase) => phrase.match(WORDS)?.slice(0, -1) ?? []));
    this.#opening = leading.size > 0 ? new RegExp(`(?:${[...leading].map(escaped).join("|")})$`, "iu") : null;
  }

  occursIn(text: string): boolean {
    return text.search(this.#whole) >= 0;
  }

  spans(text: string): Span[] {
    // `matchAll` copies its pattern, which for a long one costs more than a search of a short text.
    if (!this.occursIn(text)) return [];
    return [...text.matchAll(this.#whole)].map(({ 0: found, index }) => [index, index + found.length]);
  }

  /** Whether a phrase could go on after this word. */
  mayContinue(word: string): boolean {
    return this.#opening?.test(word) ?? false;
  }
}
