import { Buffer } from "node:buffer";
import { constants, publicEncrypt, type RsaPublicKey } from "node:crypto";
import { encodeTokenKey, MODULUS_BYTES, publicJwk, SALT_BYTES, type Token } from "../../core/tokens/codec.ts";

// The issuer's side of RFC 9474, on the platform's own RSA. A key is imported when it is first
// needed, since most of an isolate's keys never are.

const PSS = { name: "RSA-PSS", hash: "SHA-384", saltLength: SALT_BYTES };
/** workerd's addition to WebCrypto: the private operation, with no padding. */
const RAW = { name: "RSA-RAW", hash: "SHA-384" };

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

export class PublicKey {
  readonly #modulus: Uint8Array;
  #imported: CryptoKey | undefined;

  constructor(modulus: Uint8Array) {
    this.#modulus = modulus;
  }

  async verifies({ input, authenticator }: Token): Promise<boolean> {
    this.#imported ??= await crypto.subtle.importKey("jwk", publicJwk(this.#modulus), PSS, false, ["verify"]);
    return crypto.subtle.verify(PSS, this.#imported, authenticator, input);
  }

  isInRange(number: Uint8Array): boolean {
    return Buffer.compare(number, this.#modulus) < 0;
  }

  hasSigned(blinded: Uint8Array, signature: Uint8Array): boolean {
    // workerd takes no KeyObject here, and Node's types know of no JWK.
    const key: unknown = { key: publicJwk(this.#modulus), format: "jwk", padding: constants.RSA_NO_PADDING };
    return this.isInRange(signature) && publicEncrypt(key as RsaPublicKey, signature).equals(blinded);
  }
}

export class PrivateKey {
  readonly #secret: Buffer;
  #imported: CryptoKey | undefined;

  constructor(secret: string) {
    this.#secret = Buffer.from(secret, "base64");
  }

  async blindSign(blinded: Uint8Array, publicKey: PublicKey): Promise<Uint8Array> {
    this.#imported ??= await crypto.subtle.importKey("pkcs8", this.#secret, RAW, false, ["sign"]);
    const signature = new Uint8Array(await crypto.subtle.sign(RAW, this.#imported, blinded));
    // One faulty signature can give away the key's factors.
    if (!publicKey.hasSigned(blinded, signature)) throw new Error("signing failure");
    return signature;
  }
}
