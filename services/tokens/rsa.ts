import { Buffer } from "node:buffer";
import {
  constants,
  createPrivateKey,
  createPublicKey,
  type KeyObject,
  privateDecrypt,
  publicEncrypt,
} from "node:crypto";
import { encodeTokenKey, MODULUS_BYTES, publicJwk, SALT_BYTES, type Token } from "../../core/tokens/codec.ts";

// The issuer's side of RFC 9474, on the platform's own RSA.

const PSS = { name: "RSA-PSS", hash: "SHA-384", saltLength: SALT_BYTES };
const padding = constants.RSA_NO_PADDING;

/** The private half is PKCS #8 in base64. */
export async function generatePair(): Promise<{ tokenKey: Uint8Array; secret: string }> {
  const size = { modulusLength: MODULUS_BYTES * 8, publicExponent: Uint8Array.of(1, 0, 1) };
  const pair = (await crypto.subtle.generateKey({ ...PSS, ...size }, true, ["sign"])) as CryptoKeyPair;
  const { n = "" } = (await crypto.subtle.exportKey("jwk", pair.publicKey)) as JsonWebKey;
  const secret = (await crypto.subtle.exportKey("pkcs8", pair.privateKey)) as ArrayBuffer;
  return {
    tokenKey: encodeTokenKey(Buffer.from(n, "base64url")),
    secret: Buffer.from(secret).toString("base64"),
  };
}

export function importSecret(secret: string): KeyObject {
  return createPrivateKey({ key: Buffer.from(secret, "base64"), format: "der", type: "pkcs8" });
}

/** Each form of the key is made when it is first needed, since most of an isolate's keys never are. */
export class PublicKey {
  readonly #modulus: Uint8Array;
  #forTokens: CryptoKey | undefined;
  #raw: KeyObject | undefined;

  constructor(modulus: Uint8Array) {
    this.#modulus = modulus;
  }

  async verifies({ input, authenticator }: Token): Promise<boolean> {
    this.#forTokens ??= await crypto.subtle.importKey("jwk", publicJwk(this.#modulus), PSS, false, [
      "verify",
    ]);
    return crypto.subtle.verify(PSS, this.#forTokens, authenticator, input);
  }

  isInRange(number: Uint8Array): boolean {
    return Buffer.compare(number, this.#modulus) < 0;
  }

  hasSigned(blinded: Uint8Array, signature: Uint8Array): boolean {
    this.#raw ??= createPublicKey({ key: publicJwk(this.#modulus), format: "jwk" });
    return this.isInRange(signature) && publicEncrypt({ key: this.#raw, padding }, signature).equals(blinded);
  }
}

export function blindSign(key: KeyObject, publicKey: PublicKey, blinded: Uint8Array): Uint8Array {
  const signature = privateDecrypt({ key, padding }, blinded);
  // One faulty signature can give away the key's factors.
  if (!publicKey.hasSigned(blinded, signature)) throw new Error("signing failure");
  return signature;
}
