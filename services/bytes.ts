import { Buffer } from "node:buffer";
import { within } from "./within.ts";

export const FIRST_PIECE_BYTES = 16 * 1024;
const LARGEST_PIECE_BYTES = 256 * 1024;

export function randomHex(bytes: number): string {
  return crypto.getRandomValues(new Uint8Array(bytes)).toHex();
}

/** Time first, so that ids sort oldest first and new rows land together in an index; then 80 random bits. */
export function timeOrderedHex(now: number): string {
  return now.toString(16).padStart(12, "0") + randomHex(10);
}

/** A declared length binds the sender, unless it is the length of a compressed body. */
export function declaredLength({ headers }: Request | Response): number | null {
  const declared = headers.has("content-encoding") ? null : headers.get("content-length");
  return declared === null ? null : Number(declared);
}

/** A whole body, or null as soon as it proves larger than the limit. */
export async function readWithin(message: Request | Response, limit: number): Promise<Uint8Array | null> {
  const declared = declaredLength(message);
  if (declared !== null) return declared > limit ? null : new Uint8Array(await message.arrayBuffer());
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

export class MissedDeadline extends Error {
  override readonly name = "MissedDeadline";
}

/** The buffer that `piecesOf` reads into next. It grows with what has come, so a sender cannot make us hold much for little. */
export function nextPieceBytes(readSoFar: number): number {
  return Math.min(Math.max(readSoFar, FIRST_PIECE_BYTES), LARGEST_PIECE_BYTES);
}

/** A body in few pieces, however it was cut on its way. A reader that stops early leaves the rest unread. */
export async function* piecesOf({ body }: Request | Response, deadline?: number): AsyncGenerator<Uint8Array> {
  if (!body) return;
  const reader = body.getReader({ mode: "byob" });
  try {
    for (let size = 0; ; ) {
      const wanted = nextPieceBytes(size);
      const reading = reader.readAtLeast(wanted, new Uint8Array(wanted));
      const read = await (deadline === undefined ? reading : within(deadline - Date.now(), reading));
      if (!read) await reader.cancel();
      if (!read || Date.now() > (deadline ?? Infinity)) throw new MissedDeadline();
      if (read.value?.length) yield read.value;
      if (read.done || read.value.length < wanted) return;
      size += wanted;
    }
  } finally {
    reader.releaseLock();
  }
}

/** Gives a buffer's memory back at once, whoever still refers to it. They then see it as empty. */
export function free({ buffer }: Uint8Array): void {
  if (buffer instanceof ArrayBuffer && !buffer.detached) buffer.transfer(0);
}

/** The pieces as one, in a buffer of its own. It frees them. */
export function joinAndFree(pieces: Uint8Array[], size: number): Uint8Array {
  const whole = new Uint8Array(size);
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
    free(piece);
  }
  return whole;
}
