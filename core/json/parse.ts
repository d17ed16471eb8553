import { fail } from "../errors.ts";
import { MAX_JSON_CONTAINERS, MAX_JSON_DEPTH, MAX_JSON_VALUES } from "../limits.ts";
import { isObject, type JsonObject } from "./types.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

/** The digits of 2^53, the first integer that a double may not hold exactly. */
const UNSAFE_DIGITS = 16;

/** Of heap, with the copies that checking and translating make. */
const CONTAINER_BYTES = 96;
const VALUE_BYTES = 16;

/**
 * Parses a caller's JSON body, within the limits on nesting and size. `what` names it in an error.
 * `makeRoom` is told how much heap the result may need before any of it is built, and may throw.
 */
export function parseJsonBody(
  bytes: Uint8Array,
  what = "body",
  makeRoom?: (heapBytes: number) => void,
): unknown {
  const text = decode(bytes, what);
  const surveyed = survey(text, what);
  // One character beyond Latin-1 makes a string take two bytes for each of the others too.
  const isNarrow = text.length === bytes.length && !text.includes("\\u");
  makeRoom?.(text.length * (isNarrow ? 1 : 2) + surveyed.structureBytes);
  return parseSurveyed(text, what, surveyed);
}

/** The most heap that JSON within the limits takes once it is parsed. */
export function heapBytesOf(text: string): number {
  return text.length * 2 + survey(text, "body").structureBytes;
}

/** For JSON that holds a tool's arguments as an object, where a 64-bit id must keep its digits. */
export function parseExactObject(text: string): JsonObject | null {
  try {
    const value = parseSurveyed(text, "body", survey(text, "body"));
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

function parseSurveyed(text: string, what: string, { hasLongNumber }: Survey): unknown {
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

interface Survey {
  hasLongNumber: boolean;
  /** The heap that it needs besides its text. */
  structureBytes: number;
}

/** Runs before the parser, which would build the whole of a hostile document before we could look. */
function survey(text: string, what: string): Survey {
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
  return { hasLongNumber, structureBytes: containers * CONTAINER_BYTES + commas * VALUE_BYTES };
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
