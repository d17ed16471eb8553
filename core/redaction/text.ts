import { namedSpans, pairedSpans } from "./named.ts";
import { normalize } from "./normalize.ts";
import { replaceSpans, type Span, skip } from "./spans.ts";
import { tokenSpans, urlCredentialSpans } from "./tokens.ts";

// docs/redaction.md says what each form takes, and what none of them does.

export const TRUNCATED = "… (truncated)";

const FREE_TEXT_BYTES = 4096;
const IDENTIFIER_UNITS = 256;
/** How many times its window a text is read as it came, since normalising may shrink it. */
const RAW_WINDOWS = 4;
/** More than any rule needs to see of a secret in order to know it. */
const UNSAFE_TAIL_UNITS = 1100;
/** What a deletion joined to the end of a token may be the rest of it. */
const REST_OF_TOKEN = /[\w-]{0,256}/y;

const utf8 = new TextEncoder();

type Rules = (normalized: string) => Span[];

const BY_SHAPE: Rules = tokenSpans;
const BY_SHAPE_OR_NAME: Rules = (text) => [tokenSpans, namedSpans, pairedSpans].flatMap((rule) => rule(text));
/** Both readings have the same offsets, since a space stands where each line break stood. */
const AS_LINES_AND_JOINED: Rules = (text) =>
  [
    BY_SHAPE_OR_NAME(text),
    BY_SHAPE_OR_NAME(text.replaceAll("\n", " ")),
    urlCredentialSpans(text, true),
  ].flat();

/** Normalises a text of any length and takes out its secrets. */
export function redactText(text: string): string {
  const { normalized, spans } = find(text, BY_SHAPE_OR_NAME);
  return replaceSpans(normalized, spans);
}

/** For a hint, a question or an error: it keeps its lines, and is cut at white space within 4 KiB. */
export function redactFreeText(text: string): string {
  return freeText(text, BY_SHAPE_OR_NAME);
}

/** Free text that is shown on one line, such as a title, where a line break must not part a name from its value. */
export function redactLine(text: string): string {
  return oneLine(freeText(text, AS_LINES_AND_JOINED));
}

/**
 * For text that may have no white space to cut at, such as Japanese or a long link. It reads
 * `windowBytes`, and shows up to a quarter as many UTF-16 units.
 */
export function redactField(text: string, windowBytes: number): string {
  const { redacted, wasCut } = withinWindow(text, windowBytes, BY_SHAPE_OR_NAME);
  const shown = firstUnits(redacted, Math.floor(windowBytes / 4));
  return wasCut || shown.length < redacted.length ? shown + TRUNCATED : shown;
}

/** For an id or a name: one line, read for tokens only, so `key: value` stays as it is. */
export function redactIdentifier(text: string): string {
  const { redacted, wasCut } = withinWindow(text, FREE_TEXT_BYTES, BY_SHAPE);
  const line = oneLine(redacted);
  return wasCut || line.length > IDENTIFIER_UNITS ? firstUnits(line, IDENTIFIER_UNITS) + TRUNCATED : line;
}

/** Tokens are sought in the text as it came too: deleting an invisible character can join one to a word. */
function find(raw: string, rules: Rules): { normalized: string; spans: Span[] } {
  const normalized = normalize(raw);
  const spans = rules(normalized);
  if (normalized === raw) return { normalized, spans };

  const rawSpans = tokenSpans(raw);
  const moved = new Map<number, number>();
  let [rawAt, normalizedAt] = [0, 0];
  for (const offset of rawSpans.flat().sort((a, b) => a - b)) {
    normalizedAt += normalize(raw.slice(rawAt, offset)).length;
    rawAt = offset;
    moved.set(offset, normalizedAt);
  }
  for (const span of rawSpans) {
    const [start = 0, end = 0] = span.map((offset) => moved.get(offset));
    spans.push([start, skip(REST_OF_TOKEN, normalized, end)]);
  }
  return { normalized, spans };
}

/** Redacts the start of a text, with bounded work. The cut may pass through a secret, so its last run goes. */
function withinWindow(raw: string, windowBytes: number, rules: Rules): { redacted: string; wasCut: boolean } {
  const read = firstUnits(raw, RAW_WINDOWS * windowBytes);
  const { normalized, spans } = find(read, rules);
  let end = unitsWithin(normalized, windowBytes);
  const wasCut = read.length < raw.length || end < normalized.length;
  if (read.length < raw.length) {
    const lastRun = lastWhiteSpace(normalized, normalized.length) + 1;
    end = Math.min(end, Math.max(lastRun, normalized.length - UNSAFE_TAIL_UNITS));
  }
  const shown = firstUnits(normalized, end);
  return {
    redacted: replaceSpans(
      shown,
      spans.filter(([start]) => start < shown.length),
    ),
    wasCut,
  };
}

function freeText(text: string, rules: Rules): string {
  const { redacted, wasCut } = withinWindow(text, FREE_TEXT_BYTES, rules);
  if (!wasCut && unitsWithin(redacted, FREE_TEXT_BYTES) === redacted.length) return redacted;
  const room = unitsWithin(redacted, FREE_TEXT_BYTES - utf8.encode(TRUNCATED).length);
  return redacted.slice(0, lastWhiteSpace(redacted, room) + 1) + TRUNCATED;
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** The offset of the last white space before `end`, or -1. */
function lastWhiteSpace(text: string, end: number): number {
  let at = end - 1;
  while (at >= 0 && !/\s/.test(text.charAt(at))) at--;
  return at;
}

function unitsWithin(text: string, bytes: number): number {
  return utf8.encodeInto(text, new Uint8Array(bytes)).read;
}

/** Never half of a surrogate pair. */
function firstUnits(text: string, units: number): string {
  return text.slice(0, (text.codePointAt(units - 1) ?? 0) > 0xffff ? units - 1 : units);
}
