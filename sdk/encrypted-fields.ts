// The X25519 suite of E2EE v2, sections 4 and 6.

import type { webcrypto } from "node:crypto";
import { bytesToHex, concatBytes, hexToBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { E2EE_SUITE, IV_BYTES, KEY_BYTES } from "../core/e2ee/protocol.ts";
import { canonicalJson } from "../core/json/canonical.ts";

const X25519 = { name: "X25519" };
const HKDF = {
  name: "HKDF",
  hash: "SHA-256",
  salt: new Uint8Array(),
  info: utf8ToBytes("aci.e2ee.v2.x25519"),
};

/** A chunk may begin with U+FEFF, which is then text like any other. */
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export interface KeyPair {
  privateKey: webcrypto.CryptoKey;
  publicKey: string;
}

/** Where a field belongs. It opens nowhere else. */
export interface Place {
  /** As the provider is sent it. */
  model: string;
  nonce: string;
  ts: number;
  field: string;
  /** The provider's id for a reply. A request has none. */
  id?: string;
}

function associatedData({ model, nonce, ts, field, id }: Place): string {
  const purpose = `aci.e2ee.${id === undefined ? "request" : "response"}.v2`;
  return canonicalJson({ purpose, algo: E2EE_SUITE, model, id, field, nonce, ts });
}

export async function newKeyPair(): Promise<KeyPair> {
  const pair = (await crypto.subtle.generateKey(X25519, false, ["deriveBits"])) as webcrypto.CryptoKeyPair;
  const raw = await crypto.subtle.exportKey("raw", pair.publicKey);
  return { privateKey: pair.privateKey, publicKey: bytesToHex(new Uint8Array(raw)) };
}

export async function encryptField(text: string, recipient: string, place: Place): Promise<string> {
  const once = await newKeyPair();
  const iv = randomBytes(IV_BYTES);
  const key = await sharedKey(once, hexToBytes(recipient));
  const sealed = await crypto.subtle.encrypt(gcm(iv, place), key, utf8ToBytes(text));
  return once.publicKey + bytesToHex(concatBytes(iv, new Uint8Array(sealed)));
}

/** Rejects unless the field was encrypted to these keys, for this place. */
export async function decryptField(ciphertext: string, own: KeyPair, place: Place): Promise<string> {
  const bytes = hexToBytes(ciphertext);
  const key = await sharedKey(own, bytes.subarray(0, KEY_BYTES));
  const iv = bytes.subarray(KEY_BYTES, KEY_BYTES + IV_BYTES);
  return utf8.decode(await crypto.subtle.decrypt(gcm(iv, place), key, bytes.subarray(KEY_BYTES + IV_BYTES)));
}

function gcm(iv: Uint8Array, place: Place) {
  return { name: "AES-GCM", iv, additionalData: utf8ToBytes(associatedData(place)) };
}

async function sharedKey({ privateKey }: KeyPair, theirs: Uint8Array): Promise<webcrypto.CryptoKey> {
  const { subtle } = crypto;
  const peer = await subtle.importKey("raw", theirs, X25519, false, []);
  const secret = await subtle.deriveBits({ ...X25519, public: peer }, privateKey, 256);
  const material = await subtle.importKey("raw", secret, HKDF.name, false, ["deriveKey"]);
  return subtle.deriveKey(HKDF, material, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
}
