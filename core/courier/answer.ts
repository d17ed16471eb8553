import { redactText } from "../redaction/text.ts";
import { MAX_ANSWER_CHARS } from "./limits.ts";

/** A JWT is known only at its second dot, and may be as long as a request's headers. */
const MAX_HELD_BACK = 16_000;
/** These scripts have no spaces, and no token has their letters. */
const WORD_END = /[\s\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** An agent's words as a channel may see them. Until they are whole, the last may be the start of a secret. */
export function shownAnswer(text: string, isWhole: boolean): { text: string; isCut: boolean } {
  const isCut = text.length > MAX_ANSWER_CHARS;
  // Redaction comes first, since holding back could cut through a secret that is complete.
  const read = redactText(text.slice(0, MAX_ANSWER_CHARS));
  const least = isWhole && !isCut ? read.length : Math.max(read.length - MAX_HELD_BACK, 0);
  let end = read.length;
  while (end > least && !WORD_END.test(read.charAt(end - 1))) end--;
  return { text: read.slice(0, end).toWellFormed().trim(), isCut };
}
