import { type ByteReader, MalformedMessage, NO_BYTES, varint } from "./bytes.ts";
import { CHUNK_BYTES, type Format } from "./protocol.ts";

/** Seals, or opens, the next part of one message. Each call has a nonce of its own. */
export type Cipher = (bytes: Uint8Array, aad: Uint8Array) => Promise<Uint8Array>;

const FINAL = new TextEncoder().encode("final");

export async function sealChunk(seal: Cipher, plaintext: Uint8Array): Promise<Uint8Array[]> {
  const sealed = await seal(plaintext, NO_BYTES);
  return [varint(sealed.length), sealed];
}

/** A whole message, or all that is left of a chunked one. */
export async function sealToEnd(format: Format, seal: Cipher, plaintext: Uint8Array): Promise<Uint8Array[]> {
  if (!format.isChunked) return [await seal(plaintext, NO_BYTES)];
  const pieces = [];
  let at = 0;
  for (; plaintext.length - at > CHUNK_BYTES; at += CHUNK_BYTES)
    pieces.push(...(await sealChunk(seal, plaintext.subarray(at, at + CHUNK_BYTES))));
  return [...pieces, varint(0), await seal(plaintext.subarray(at), FINAL)];
}

/** Gives each chunk as it arrives. It ends only after the final one has opened, and otherwise throws. */
export async function* openChunks(
  format: Format,
  open: Cipher,
  reader: ByteReader,
  maxChunks = Infinity,
): AsyncGenerator<Uint8Array> {
  for (let chunks = 1; format.isChunked; chunks++) {
    if (chunks > maxChunks) throw new MalformedMessage(`it has more than ${maxChunks} chunks`);
    const length = await reader.varint();
    if (length === 0) break;
    const plaintext = await open(await reader.take(length), NO_BYTES);
    if (plaintext.length === 0) throw new MalformedMessage("a chunk before the final one is empty");
    yield plaintext;
  }
  yield await open(await reader.rest(), format.isChunked ? FINAL : NO_BYTES);
}
