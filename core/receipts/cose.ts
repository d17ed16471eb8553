import { concatBytes } from "@noble/hashes/utils.js";
import { decode, encode } from "cborg";
import { refute } from "../proofs/report.ts";

// COSE_Sign1 with EdDSA: RFC 9052, sections 4.2 and 4.4.

const SIGN1_TAG = 0xd2;
export const LABELS = { alg: 1, kid: 4, typ: 16 } as const;
export const EDDSA = -8;

export interface Sign1 {
  /** The protected header, as the bytes that are signed. */
  header: Uint8Array;
  payload: Uint8Array;
  signature: Uint8Array;
}

export function toBeSigned({ header, payload }: Omit<Sign1, "signature">): Uint8Array {
  return encode(["Signature1", header, new Uint8Array(), payload]);
}

export function writeSign1({ header, payload, signature }: Sign1): Uint8Array {
  return concatBytes(Uint8Array.of(SIGN1_TAG), encode([header, new Map(), payload, signature]));
}

export function isSign1(bytes: Uint8Array): boolean {
  return bytes[0] === SIGN1_TAG;
}

export function readSign1(bytes: Uint8Array): Sign1 {
  const parts = isSign1(bytes) ? decodeCbor(bytes.subarray(1), true) : null;
  const [header, , payload, signature, ...rest] = Array.isArray(parts) ? parts : [];
  const isWhole =
    [header, payload, signature].every((part) => part instanceof Uint8Array) && rest.length === 0;
  return isWhole
    ? { header, payload, signature }
    : refute("The shareable receipt is not a COSE_Sign1 message.");
}

/** Null if it is malformed. Without `useMaps`, a map must have text keys and becomes an object. */
export function decodeCbor(bytes: Uint8Array, useMaps = false): unknown {
  try {
    return decode(bytes, { useMaps, rejectDuplicateMapKeys: true });
  } catch {
    return null;
  }
}
