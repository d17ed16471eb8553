import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { hex } from "@scure/base";

const utf8 = new TextEncoder();

/** The key that an APP_SECRET seals with, and the id that each sealed value carries. The id is not secret. */
export function deriveFrom(secret: string): { key: Uint8Array; id: string } {
  const material = hkdf(sha256, utf8.encode(secret), undefined, utf8.encode("waybill envelope v1"), 36);
  return { key: material.subarray(0, 32), id: hex.encode(material.subarray(32)) };
}

export const secretIdOf = (secret: string) => deriveFrom(secret).id;
