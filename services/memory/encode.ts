import { Buffer } from "node:buffer";
import { isObject, type JsonObject } from "../../core/json/types.ts";

const utf8 = new TextEncoder();

/**
 * The bytes of `JSON.stringify(object)`, made without holding that text whole: its lists go an item at a time.
 * It writes everything twice, first to learn the size.
 */
export function encodeByItem(object: JsonObject): Uint8Array {
  let size = 0;
  for (const text of textsOf(object)) size += Buffer.byteLength(text);
  const bytes = new Uint8Array(size);
  let at = 0;
  for (const text of textsOf(object)) at += utf8.encodeInto(text, bytes.subarray(at)).written;
  return bytes;
}

function* textsOf(object: JsonObject): Iterable<string> {
  const fields = Object.entries(object).filter(([, value]) => value !== undefined);
  yield "{";
  for (const [at, [name, value]] of fields.entries()) {
    yield `${at > 0 ? "," : ""}${JSON.stringify(name)}:`;
    if (Array.isArray(value)) yield* textsOfList(value);
    else if (isPlain(value)) yield* textsOf(value);
    else yield JSON.stringify(value);
  }
  yield "}";
}

/** A date or a raw number is an object too, and has its own way of being written. */
function isPlain(value: unknown): value is JsonObject {
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
}

function* textsOfList(list: unknown[]): Iterable<string> {
  yield "[";
  for (const [at, item] of list.entries()) {
    if (at > 0) yield ",";
    yield JSON.stringify(item ?? null);
  }
  yield "]";
}
