import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";

// AES-256-GCM with a random nonce. `boundTo` is authenticated, so a value that is moved does not open.

export const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The nonce, the ciphertext and the tag, for the caller to join. */
export function encrypt(
  key: Uint8Array,
  boundTo: string,
  plaintext: Uint8Array | string,
): [Buffer, ...Buffer[]] {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(boundTo));
  const bytes = typeof plaintext === "string" ? Buffer.from(plaintext) : plaintext;
  return [nonce, cipher.update(bytes), cipher.final(), cipher.getAuthTag()];
}

/** Throws if the key, the place or a byte differs. */
export function decrypt(key: Uint8Array, boundTo: string, nonce: Uint8Array, sealed: Uint8Array): Buffer {
  const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(boundTo)).setAuthTag(sealed.subarray(-TAG_BYTES));
  const plaintext = decipher.update(sealed.subarray(0, -TAG_BYTES));
  decipher.final();
  return plaintext;
}
