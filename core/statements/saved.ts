import type { z } from "zod";
import { canonicalJson } from "../json/canonical.ts";
import { type JsonObject, objectOrEmpty } from "../json/types.ts";
import { firstFault } from "../json/validate.ts";
import { refute } from "../proofs/report.ts";

/** A route's reply, with or without its `data` wrapper. */
function unwrapped(saved: unknown): unknown {
  return objectOrEmpty(saved).data ?? saved;
}

export function readSaved<Schema extends z.ZodType>(schema: Schema, saved: unknown, what: string) {
  const result = schema.safeParse(unwrapped(saved));
  if (result.success) return result.data;
  const { field, reason } = firstFault(result.error);
  return refute(`${what} is malformed${field && ` at ${field}`}: ${reason}.`);
}

/** The first field in which two objects differ. */
export function differenceOf(one: JsonObject, other: JsonObject): string | undefined {
  return Object.keys({ ...one, ...other }).find((name) => spellingOf(one[name]) !== spellingOf(other[name]));
}

/** JSON can hold what RFC 8785 refuses, such as half a surrogate pair. We never sign that. */
function spellingOf(value: unknown): string | null {
  try {
    return canonicalJson({ value });
  } catch {
    return null;
  }
}

/** Compares the copy as it was saved, since parsing drops any field that was added to it. */
export function checkCopy(saved: unknown, name: string, signed: JsonObject, what: string): void {
  const field = differenceOf(objectOrEmpty(objectOrEmpty(unwrapped(saved))[name]), signed);
  if (field !== undefined)
    refute(`${what} differs from what is signed, at ${name}.${field.slice(0, 80).replace(/\p{Cc}/gu, " ")}.`);
}
