import { equalBytes } from "@noble/curves/utils.js";
import { expand, extract } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import {
  AEAD_AES_128_GCM,
  CipherSuite,
  encode,
  I2OSP,
  KDF_HKDF_SHA256,
  type KDFFactory,
  KEM_DHKEM_X25519_HKDF_SHA256,
  type KeyPair,
  type SenderContext,
} from "hpke";
import { type ByteReader, join, MalformedMessage } from "./bytes.ts";
import { type Cipher, openChunks, sealToEnd } from "./chunks.ts";
import { type KeyConfig, PUBLIC_KEY_BYTES, requestHeader } from "./key-config.ts";
import { type Format, MAX_REQUEST_CHUNKS } from "./protocol.ts";

// RFC 9458, section 4, and its chunked form.

/** In WebCrypto each of these short HMACs would cost a key import and, on Node, a trip to another thread. */
const HKDF: KDFFactory = () => ({
  ...KDF_HKDF_SHA256(),
  Extract: async (salt, ikm) => extract(sha256, ikm, salt),
  Expand: async (prk, info, length) => expand(sha256, prk, info, length),
});

const KEM = () => ({ ...KEM_DHKEM_X25519_HKDF_SHA256(), kdf: HKDF() });

export const SUITE: CipherSuite = new CipherSuite(KEM, HKDF, AEAD_AES_128_GCM);
const AEAD = AEAD_AES_128_GCM();
export const REPLY_NONCE_BYTES = Math.max(AEAD.Nn, AEAD.Nk);

/** What both ends keep of a request, for its reply. */
export interface Exchange {
  format: Format;
  /** The sender's ephemeral key, which no other request has. */
  enc: Uint8Array;
  context: Pick<SenderContext, "Export">;
}

/** The key is not one that the gateway holds, or the request does not open with it. */
export class WrongKey extends MalformedMessage {}

function infoOf({ label }: Format, header: Uint8Array): Uint8Array {
  return join([encode(`${label} request\0`), header]);
}

/** Good for one request. */
export interface Sender {
  exchange: Exchange;
  seal(message: Uint8Array): Promise<Uint8Array>;
}

/** Most of a sender's work, none of which needs the message. `suite` is the source of the ephemeral key. */
export async function newSender(suite: CipherSuite, format: Format, key: KeyConfig): Promise<Sender> {
  const header = requestHeader(key.keyId);
  const publicKey = await suite.DeserializePublicKey(key.publicKey);
  const { encapsulatedSecret: enc, ctx } = await suite.SetupSender(publicKey, {
    info: infoOf(format, header),
  });
  const seal: Cipher = (bytes, aad) => ctx.Seal(bytes, aad);
  return {
    exchange: { format, enc, context: ctx },
    seal: async (message) => join([header, enc, ...(await sealToEnd(format, seal, message))]),
  };
}

/** Gives nothing until all of the request has opened, so a part of one can never run. */
export async function openRequest<Key extends { keyId: number; pair: KeyPair }>(
  format: Format,
  keys: Key[],
  reader: ByteReader,
): Promise<{ exchange: Exchange; key: Key; message: Uint8Array[] }> {
  const header = await reader.take(requestHeader(0).length);
  const key = keys.find(({ keyId }) => equalBytes(requestHeader(keyId), header));
  if (!key) throw new WrongKey("its key or its algorithms are not the gateway's");
  const enc = await reader.take(PUBLIC_KEY_BYTES);
  const unopened = () => Promise.reject(new WrongKey("it does not decrypt"));
  const context = await SUITE.SetupRecipient(key.pair, enc, { info: infoOf(format, header) }).catch(unopened);
  const open: Cipher = (bytes, aad) => context.Open(bytes, aad).catch(unopened);
  const message = [];
  for await (const chunk of openChunks(format, open, reader, MAX_REQUEST_CHUNKS)) message.push(chunk);
  return { exchange: { format, enc, context }, key, message };
}

/** `nonce` is random, and is sent before the first sealed byte. */
export async function replyCipher(
  { format, enc, context }: Exchange,
  nonce: Uint8Array,
  action: "Seal" | "Open",
): Promise<Cipher> {
  const secret = await context.Export(encode(`${format.label} response`), REPLY_NONCE_BYTES);
  const prk = extract(sha256, secret, join([enc, nonce]));
  const key = expand(sha256, prk, encode("key"), AEAD.Nk);
  const base = expand(sha256, prk, encode("nonce"), AEAD.Nn);
  let counter = 0;
  return (bytes, aad) => {
    const chunkNonce = I2OSP(counter++, AEAD.Nn).map((byte, at) => byte ^ (base[at] ?? 0));
    return AEAD[action](key, chunkNonce, aad, bytes);
  };
}

export async function* openReply(exchange: Exchange, reader: ByteReader): AsyncGenerator<Uint8Array> {
  const open = await replyCipher(exchange, await reader.take(REPLY_NONCE_BYTES), "Open");
  const unopened = () => Promise.reject(new MalformedMessage("it does not decrypt"));
  yield* openChunks(exchange.format, (bytes, aad) => open(bytes, aad).catch(unopened), reader);
}
