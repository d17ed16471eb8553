import * as z from "zod";

const NON_ASCII = /[\u0080-\uffff]/;

/** The UTF-8 size of a string, without allocating its encoding. */
export function utf8Length(text: string): number {
  if (!NON_ASCII.test(text)) return text.length;
  let bytes = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    const isSurrogate = unit >= 0xd800 && unit <= 0xdfff;
    bytes += unit < 0x80 ? 1 : unit < 0x800 || isSurrogate ? 2 : 3;
  }
  return bytes;
}

/**
 * One line of text that we store. Postgres refuses NUL and half a surrogate pair, and one such
 * character in a journal entry would block everything behind it.
 */
export function storedLine(maxLength: number) {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "must be one line, without control characters");
}

/** The same, for text that may have several lines. */
export function storedText(maxLength: number) {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !/[^\P{Cc}\t\r\n]|\p{Cs}/u.test(text), "must not have control characters");
}

/** A caller's value inside an error message, cut so that the message stays readable. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}…` : text);
}
