import { Buffer } from "node:buffer";

export function randomHex(bytes: number): string {
  return crypto.getRandomValues(new Uint8Array(bytes)).toHex();
}

/** Time first, so that ids sort oldest first and new rows land together in an index; then 80 random bits. */
export function timeOrderedHex(now: number): string {
  return now.toString(16).padStart(12, "0") + randomHex(10);
}

/** A whole body, or null as soon as it proves larger than the limit. */
export async function readWithin(message: Request | Response, limit: number): Promise<Uint8Array | null> {
  // A declared length binds the sender, unless it is the length of a compressed body.
  const declared = message.headers.has("content-encoding") ? null : message.headers.get("content-length");
  if (declared !== null) return Number(declared) > limit ? null : new Uint8Array(await message.arrayBuffer());
  return gatherWithin(message.body?.values({ preventCancel: true }) ?? [], limit);
}

/** The same for a body that is being read in parts. */
export async function gatherWithin(
  parts: AsyncIterable<Uint8Array> | [],
  limit: number,
): Promise<Buffer | null> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of parts) {
    size += chunk.byteLength;
    if (size > limit) return null;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
