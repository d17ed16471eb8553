import { fail } from "../errors.ts";
import { MAX_JSON_CONTAINERS, MAX_JSON_DEPTH, MAX_JSON_VALUES } from "../limits.ts";
import { isObject, type JsonObject } from "./types.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

/** The digits of 2^53, the first integer that a double may not hold exactly. */
const UNSAFE_DIGITS = 16;

/** Parses a caller's JSON body, within the limits on nesting and size. `what` names it in an error. */
export function parseJsonBody(bytes: Uint8Array, what = "body"): unknown {
  return parseWithinLimits(decode(bytes, what), what);
}

/** For JSON that holds a tool's arguments as an object, where a 64-bit id must keep its digits. */
export function parseExactObject(text: string): JsonObject | null {
  try {
    const value = parseWithinLimits(text, "body");
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

function parseWithinLimits(text: string, what: string): unknown {
  const { hasLongNumber } = survey(text, what);
  try {
    return hasLongNumber ? JSON.parse(text, keepLongIntegers) : JSON.parse(text);
  } catch (error) {
    const reason = text.trim() === "" ? "it is empty" : (error as SyntaxError).message;
    return fail("invalid_json", `The ${what} is not valid JSON: ${reason}. Send one JSON object.`);
  }
}

function decode(bytes: Uint8Array, what: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    return fail("invalid_json", `The ${what} is not valid UTF-8. Send uncompressed JSON in UTF-8.`);
  }
}

/** Runs before the parser, which would build the whole of a hostile document before we could look. */
function survey(text: string, what: string): { hasLongNumber: boolean } {
  let depth = 0;
  let containers = 0;
  let commas = 0;
  let digits = 0;
  let hasLongNumber = false;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    digits = char >= "0" && char <= "9" ? digits + 1 : 0;
    if (digits === UNSAFE_DIGITS) hasLongNumber = true;
    if (char === '"') at = endOfString(text, at);
    if (char === "," && ++commas >= MAX_JSON_VALUES) {
      fail("body_too_large", `The ${what} has more than ${MAX_JSON_VALUES} values. Split it.`);
    }
    if (char === "]" || char === "}") depth--;
    if (char !== "[" && char !== "{") continue;
    if (++depth > MAX_JSON_DEPTH) {
      fail("invalid_request", `The ${what} is nested more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`);
    }
    if (++containers > MAX_JSON_CONTAINERS) {
      fail(
        "body_too_large",
        `The ${what} has more than ${MAX_JSON_CONTAINERS} objects and arrays. Split it.`,
      );
    }
  }
  return { hasLongNumber };
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** A 64-bit `seed` or schema bound must reach the provider digit for digit. */
function keepLongIntegers(_field: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  if (typeof value !== "number" || Number.isSafeInteger(value) || !source || !/^-?\d+$/.test(source)) {
    return value;
  }
  return (JSON as JSON & { rawJSON(source: string): unknown }).rawJSON(source);
}
