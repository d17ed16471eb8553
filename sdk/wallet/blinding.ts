import { invert, pow } from "@noble/curves/abstract/modular.js";
import { bytesToNumberBE, numberToBytesBE } from "@noble/curves/utils.js";
import { sha384 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { encodeRequest, keyIdOf, MODULUS_BYTES, modulusOf, tokenInput } from "../../core/tokens/codec.ts";

// The client's side of RFC 9474. A call blinds some twenty requests for its change, and the libraries
// take 40 ms for each. Native big integers take under one.

const EXPONENT = 65_537n;

/** The randomness of one token. */
interface Secrets {
  nonce: Uint8Array;
  salt: Uint8Array;
  blind: Uint8Array;
}

export interface Blinded {
  /** A TokenRequest of RFC 9578. */
  request: Uint8Array;
  /** The token. Null unless the signature is this key's, for this request. */
  finalize(blindSignature: Uint8Array): Uint8Array | null;
}

export function blind(tokenKey: Uint8Array, secrets: Secrets, challenge?: Uint8Array): Blinded {
  const modulus = modulusOf(tokenKey);
  if (!modulus) throw new RangeError("tokenKey is not a 2048-bit key for blind RSA");
  const n = bytesToNumberBE(modulus);
  const keyId = keyIdOf(tokenKey);
  const input = tokenInput(secrets.nonce, keyId, challenge);
  const message = bytesToNumberBE(encodePss(input, secrets.salt));
  const r = bytesToNumberBE(secrets.blind) % n;
  const blinded = (message * pow(r, EXPONENT, n)) % n;
  // A factor in common with the modulus would show through the blind (section 4.2).
  if (gcd(blinded, n) !== 1n) throw new RangeError("tokenKey has a small factor");
  return {
    request: encodeRequest(keyId, numberToBytesBE(blinded, MODULUS_BYTES)),
    finalize(blindSignature) {
      const signature = (bytesToNumberBE(blindSignature) * invert(r, n)) % n;
      if (pow(signature, EXPONENT, n) !== message) return null;
      return concatBytes(input, numberToBytesBE(signature, MODULUS_BYTES));
    },
  };
}

/** EMSA-PSS with SHA-384, for a modulus of 2048 bits (RFC 8017, section 9.1.1). */
function encodePss(message: Uint8Array, salt: Uint8Array): Uint8Array {
  const hash = sha384(concatBytes(new Uint8Array(8), sha384(message), salt));
  const block = new Uint8Array(MODULUS_BYTES - hash.length - 1);
  block.set([1, ...salt], block.length - salt.length - 1);
  const counters = Array.from({ length: Math.ceil(block.length / hash.length) }, (_, count) => count);
  const mask = concatBytes(...counters.map((count) => sha384(Uint8Array.of(...hash, 0, 0, 0, count))));
  const masked = block.map((byte, at) => (byte ^ (mask[at] ?? 0)) & (at === 0 ? 0x7f : 0xff));
  return Uint8Array.of(...masked, ...hash, 0xbc);
}

function gcd(one: bigint, other: bigint): bigint {
  let [a, b] = [one, other];
  while (b !== 0n) [a, b] = [b, a % b];
  return a;
}
