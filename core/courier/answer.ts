import { redactText } from "../redaction/text.ts";
import { MAX_ANSWER_CHARS } from "./limits.ts";

/** More than any rule needs to see of a secret in order to know it. */
const MAX_HELD_BACK = 1100;

/** An agent's words as a channel may see them. Until they are whole, the last may be the start of a secret. */
export function shownAnswer(text: string, isWhole: boolean): { text: string; isCut: boolean } {
  const isCut = text.length > MAX_ANSWER_CHARS;
  const read = text.slice(0, MAX_ANSWER_CHARS);
  if (isWhole && !isCut) return { text: redactText(read).trim(), isCut };
  // Chinese, Japanese and Thai have no spaces, and no token has their letters.
  let end = read.length;
  while (end > 0 && end > read.length - MAX_HELD_BACK && /[!-~]/.test(read.charAt(end - 1))) end--;
  return { text: redactText(read.slice(0, end)).trim(), isCut };
}
