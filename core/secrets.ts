import { equalBytes } from "@noble/curves/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";

/** Compares hashes, so that its time tells nothing of how much of a guess was right. */
export function isSameSecret(presented: string, secret: string): boolean {
  return equalBytes(sha256(utf8ToBytes(presented)), sha256(utf8ToBytes(secret)));
}
