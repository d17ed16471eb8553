import { equalBytes } from "@noble/curves/utils.js";
import { join, MalformedMessage } from "./bytes.ts";

// RFC 9458, section 3. We have one suite: X25519, HKDF-SHA256 and AES-128-GCM.

const KEM = Uint8Array.of(0x00, 0x20);
const KDF_AND_AEAD = Uint8Array.of(0x00, 0x01, 0x00, 0x01);
export const PUBLIC_KEY_BYTES = 32;
const SUITES_AT = 1 + KEM.length + PUBLIC_KEY_BYTES;

export interface KeyConfig {
  keyId: number;
  publicKey: Uint8Array;
  /** The bare configuration, which the log's entry commits to. */
  bytes: Uint8Array;
}

export function keyConfig(keyId: number, publicKey: Uint8Array): KeyConfig {
  return { keyId, publicKey, bytes: join([Uint8Array.of(keyId), KEM, publicKey, withLength(KDF_AND_AEAD)]) };
}

/** How a request to this key begins. */
export function requestHeader(keyId: number): Uint8Array {
  return join([Uint8Array.of(keyId), KEM, KDF_AND_AEAD]);
}

export function writeKeyList(configs: KeyConfig[]): Uint8Array {
  return join(configs.map(({ bytes }) => withLength(bytes)));
}

/** Those that offer our suite. A fault anywhere refuses the whole list, as section 3.2 requires. */
export function readKeyList(list: Uint8Array): KeyConfig[] {
  const configs = [];
  for (let at = 0; at < list.length; ) {
    const bytes = prefixed(list, at);
    at += 2 + bytes.length;
    if (bytes.length < 1 + KEM.length) throw new MalformedMessage("a key configuration is cut short");
    if (!equalBytes(bytes.subarray(1, 1 + KEM.length), KEM)) continue;
    const suites = prefixed(bytes, SUITES_AT);
    const count = suites.length / KDF_AND_AEAD.length;
    if (count === 0 || !Number.isInteger(count) || SUITES_AT + 2 + suites.length !== bytes.length)
      throw new MalformedMessage("a key configuration's list of algorithms has the wrong length");
    const offered = Array.from({ length: count }, (_, index) => suites.subarray(4 * index, 4 * index + 4));
    if (offered.some((suite) => equalBytes(suite, KDF_AND_AEAD)))
      configs.push({ keyId: bytes[0] ?? 0, publicKey: bytes.slice(1 + KEM.length, SUITES_AT), bytes });
  }
  return configs;
}

function withLength(bytes: Uint8Array): Uint8Array {
  return join([Uint8Array.of(bytes.length >> 8, bytes.length), bytes]);
}

function prefixed(bytes: Uint8Array, at: number): Uint8Array {
  const end = at + 2 + (bytes[at] ?? 0) * 256 + (bytes[at + 1] ?? 0);
  if (end > bytes.length) throw new MalformedMessage("a key configuration is cut short");
  return bytes.subarray(at + 2, end);
}
