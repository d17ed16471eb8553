import { Buffer } from "node:buffer";
import { createHmac, hkdfSync } from "node:crypto";
import { decrypt, encrypt, NONCE_BYTES } from "./aead.ts";

/** The first byte of sealed content. The nonce, the ciphertext and the tag follow. */
const VERSION = 1;

/** Seals the content that a caller asks us to keep, and names it, under keys derived from one secret. */
export class Sealer {
  readonly #sealingKey: Buffer;
  readonly #namingKey: Buffer;

  /**
   * `secret` is a caller's API key or a data key. It is HKDF's input and never an HMAC's key: HMAC
   * replaces a long key with its SHA-256, and that hash of an API key is what we store.
   */
  constructor(secret: string | Uint8Array, purpose: string) {
    const material = Buffer.from(
      hkdfSync("sha256", secret, "", `waybill content v${VERSION} ${purpose}`, 64),
    );
    this.#sealingKey = material.subarray(0, 32);
    this.#namingKey = material.subarray(32);
  }

  /** `place` says where the value belongs. It opens nowhere else. */
  seal(place: string, plaintext: Uint8Array | string): Uint8Array {
    return Buffer.concat([Buffer.of(VERSION), ...encrypt(this.#sealingKey, place, plaintext)]);
  }

  /** Throws if it was sealed under another secret or for another place, or has been changed. */
  open(place: string, sealed: Uint8Array): Buffer {
    if (sealed[0] !== VERSION) throw new RangeError("sealed content is from a later release");
    const nonce = sealed.subarray(1, 1 + NONCE_BYTES);
    return decrypt(this.#sealingKey, place, nonce, sealed.subarray(1 + NONCE_BYTES));
  }

  /** A keyed digest in hex. Without the secret it cannot confirm a guess. */
  digest(...parts: (string | Uint8Array)[]): string {
    const hmac = createHmac("sha256", this.#namingKey);
    for (const part of parts) hmac.update(`${Buffer.byteLength(part)}:`).update(part);
    return hmac.digest("hex");
  }
}
