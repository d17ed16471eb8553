import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { base64url, hex } from "@scure/base";

// Privacy Pass, token type 2: RSABSSA-SHA384-PSS-Deterministic with a 2048-bit key (RFC 9578, section 6).

export const TOKEN_TYPE = 2;
export const NONCE_BYTES = 32;
export const MODULUS_BYTES = 256;
export const SALT_BYTES = 48;
const INPUT_BYTES = 2 + NONCE_BYTES + 32 + 32;
const TOKEN_BYTES = INPUT_BYTES + MODULUS_BYTES;
export const REQUEST_BYTES = 3 + MODULUS_BYTES;

const uint16 = (value: number) => Uint8Array.of(value >> 8, value & 0xff);
const isOurs = (bytes: Uint8Array, length: number) =>
  bytes.length === length && bytes[0] === 0 && bytes[1] === TOKEN_TYPE;

/** RFC 9577, section 2.1.1. */
export function encodeChallenge(issuerName: string, context: Uint8Array, originInfo: string): Uint8Array {
  const sized = (text: string) => concatBytes(uint16(text.length), new TextEncoder().encode(text));
  const type = uint16(TOKEN_TYPE);
  return concatBytes(type, sized(issuerName), Uint8Array.of(context.length), context, sized(originInfo));
}

/** The only challenge. It names no host, and a gateway cannot mark a client by giving it another. */
export const CHALLENGE = encodeChallenge("waybill.invalid", new Uint8Array(), "");

/** What a client blinds. A token is this, followed by its signature. */
export function tokenInput(nonce: Uint8Array, keyId: Uint8Array, challenge = CHALLENGE): Uint8Array {
  return concatBytes(uint16(TOKEN_TYPE), nonce, sha256(challenge), keyId);
}

export interface Token {
  input: Uint8Array;
  challengeDigest: Uint8Array;
  keyId: Uint8Array;
  authenticator: Uint8Array;
}

export function decodeToken(bytes: Uint8Array): Token | null {
  if (!isOurs(bytes, TOKEN_BYTES)) return null;
  const input = bytes.subarray(0, INPUT_BYTES);
  return {
    input,
    challengeDigest: input.subarray(-64, -32),
    keyId: input.subarray(-32),
    authenticator: bytes.subarray(INPUT_BYTES),
  };
}

interface TokenRequest {
  /** The last byte of the key's id. */
  truncatedKeyId: number;
  blinded: Uint8Array;
}

export function encodeRequest(keyId: Uint8Array, blinded: Uint8Array): Uint8Array {
  return concatBytes(uint16(TOKEN_TYPE), keyId.subarray(-1), blinded);
}

export function decodeRequest(bytes: Uint8Array): TokenRequest | null {
  return isOurs(bytes, REQUEST_BYTES) ? { truncatedKeyId: bytes[2] ?? 0, blinded: bytes.subarray(3) } : null;
}

// A SubjectPublicKeyInfo for RSASSA-PSS with SHA-384 (section 6.5), which WebCrypto can neither read nor
// write. All of it but the modulus is the same for every key whose exponent is 65537.
const BEFORE_MODULUS = hex.decode(
  "30820152303d06092a864886f70d01010a3030a00d300b0609608648016503040202a11a301806092a864886f70d010108" +
    "300b0609608648016503040202a2030201300382010f003082010a0282010100",
);
const AFTER_MODULUS = hex.decode("0203010001");

export function encodeTokenKey(modulus: Uint8Array): Uint8Array {
  return concatBytes(BEFORE_MODULUS, modulus, AFTER_MODULUS);
}

/** Null for any other kind of key. */
export function modulusOf(tokenKey: Uint8Array): Uint8Array | null {
  const modulus = tokenKey.subarray(BEFORE_MODULUS.length, BEFORE_MODULUS.length + MODULUS_BYTES);
  const isFull = modulus.length === MODULUS_BYTES && (modulus[0] ?? 0) >= 0x80;
  return isFull && hex.encode(encodeTokenKey(modulus)) === hex.encode(tokenKey) ? modulus : null;
}

/** The same key as a JWK, which WebCrypto does read. */
export function publicJwk(modulus: Uint8Array) {
  return { kty: "RSA", e: "AQAB", n: toText(modulus).replace(/=+$/, "") };
}

export function keyIdOf(tokenKey: Uint8Array): Uint8Array {
  return sha256(tokenKey);
}

/** Base64url with padding, as both RFCs ask. */
export function toText(bytes: Uint8Array): string {
  return base64url.encode(bytes);
}

/** Takes it with or without the padding. Null if it is not base64url. */
export function fromText(text: string): Uint8Array | null {
  try {
    return base64url.decode(text.padEnd(Math.ceil(text.length / 4) * 4, "="));
  } catch {
    return null;
  }
}
