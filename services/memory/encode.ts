import { Buffer } from "node:buffer";
import { isObject, type JsonObject } from "../../core/json/types.ts";

const SLICE_CHARS = 64 * 1024;
/** No dialect keeps a reply's bulk deeper, and nothing else bounds a provider's nesting. */
const MAX_DEPTH = 16;

const utf8 = new TextEncoder();

type Put = (text: string) => void;

/**
 * The bytes of `JSON.stringify(object)`, made without holding that text whole. It writes everything twice,
 * first to learn the size.
 */
export function encodeInPieces(object: JsonObject): Uint8Array {
  let size = 0;
  write(object, 0, (text) => {
    size += Buffer.byteLength(text);
  });
  const bytes = new Uint8Array(size);
  let at = 0;
  write(object, 0, (text) => {
    at += utf8.encodeInto(text, bytes.subarray(at)).written;
  });
  return bytes;
}

function write(value: unknown, depth: number, put: Put): void {
  const mayOpen = depth < MAX_DEPTH;
  if (typeof value === "string" && value.length > SLICE_CHARS) writeLongText(value, put);
  else if (mayOpen && isPlain(value)) writeObject(value, depth + 1, put);
  else if (mayOpen && Array.isArray(value) && !isVector(value)) writeList(value, depth + 1, put);
  else put(JSON.stringify(value ?? null));
}

/** A date or a raw number is an object too, and has its own way of being written. */
function isPlain(value: unknown): value is JsonObject {
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
}

/** One is short, and a number at a time would be slow. With `list[0]`, V8 takes twice the heap for each. */
function isVector(list: unknown[]): boolean {
  return typeof list.at(0) === "number";
}

function writeObject(object: JsonObject, depth: number, put: Put): void {
  const fields = Object.entries(object).filter(([, value]) => value !== undefined);
  put("{");
  for (const [at, [name, value]] of fields.entries()) {
    put(`${at > 0 ? "," : ""}${JSON.stringify(name)}:`);
    write(value, depth, put);
  }
  put("}");
}

function writeList(list: unknown[], depth: number, put: Put): void {
  put("[");
  for (const [at, item] of list.entries()) {
    if (at > 0) put(",");
    write(item, depth, put);
  }
  put("]");
}

function writeLongText(text: string, put: Put): void {
  put('"');
  for (let start = 0; start < text.length; ) {
    // Half of a surrogate pair would be written as an escape.
    const splitsPair = (text.codePointAt(start + SLICE_CHARS - 1) ?? 0) > 0xffff;
    const end = start + SLICE_CHARS + (splitsPair ? 1 : 0);
    put(JSON.stringify(text.slice(start, end)).slice(1, -1));
    start = end;
  }
  put('"');
}
