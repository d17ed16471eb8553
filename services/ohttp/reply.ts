import { fail } from "../../core/errors.ts";
import { MAX_REPLY_BYTES } from "../../core/limits.ts";
import { join, sizeOf } from "../../core/ohttp/bytes.ts";
import { type Cipher, sealChunk, sealToEnd } from "../../core/ohttp/chunks.ts";
import { type Exchange, REPLY_NONCE_BYTES, replyCipher } from "../../core/ohttp/encapsulation.ts";
import { MAX_PIECE_BYTES, padded, paddedContent } from "../../core/ohttp/padding.ts";
import { CHUNKED, headersOf } from "../../core/ohttp/protocol.ts";
import { STREAM_END, writeReply, writeStreamHead } from "../../core/ohttp/write-binary.ts";
import { free, joinAndFree, readWithin } from "../bytes.ts";
import { countedBody } from "../calls/delivery.ts";
import type { Context } from "../context.ts";

const STREAM_TYPE = /^(text\/event-stream|application\/x-ndjson)/;

/** The outer reply: always 200, with nothing in its headers that depends on the inner one. */
export async function encapsulate(ctx: Context, exchange: Exchange, inner: Response): Promise<Response> {
  const { format } = exchange;
  const nonce = crypto.getRandomValues(new Uint8Array(REPLY_NONCE_BYTES));
  const seal = await replyCipher(exchange, nonce, "Seal");
  const head = { status: inner.status, fields: [...inner.headers] };
  const headers = { ...headersOf(format, format.replyType), "cache-control": "no-store" };
  const stream = STREAM_TYPE.test(inner.headers.get("content-type") ?? "") ? inner.body : null;

  if (stream && format.isChunked) {
    const { readable, writable } = new IdentityTransformStream();
    const opening = join([nonce, ...(await sealChunk(seal, join(writeStreamHead(head))))]);
    ctx.background("ohttp_stream", carry(stream.getReader(), writable.getWriter(), opening, seal));
    return new Response(readable, { headers });
  }
  const content = stream ? await gather(inner) : new Uint8Array(await inner.arrayBuffer());
  // Each step makes a copy, and two of the largest reply are all that fit in memory.
  const message = padded(writeReply(head, content));
  if (!stream) free(content);
  const sealed = [nonce, ...(await sealToEnd(format, seal, message))];
  free(message);
  return new Response(countedBody(ctx, joinAndFree(sealed, sizeOf(sealed))), { headers });
}

async function gather(stream: Response): Promise<Uint8Array> {
  const content = await readWithin(stream, MAX_REPLY_BYTES);
  if (content) return content;
  await stream.body?.cancel();
  const message = `The stream is over the ${MAX_REPLY_BYTES / 1024 / 1024} MB that one whole reply may have. Send it as ${CHUNKED.requestType}. What the model wrote was charged.`;
  return fail("body_too_large", message);
}

/** Nothing is read until the caller has taken what came before, which is the back-pressure. */
async function carry(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  writer: WritableStreamDefaultWriter<Uint8Array>,
  opening: Uint8Array,
  seal: Cipher,
): Promise<void> {
  try {
    await writer.write(opening);
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      for (let at = 0; at < read.value.length; at += MAX_PIECE_BYTES) {
        const content = paddedContent(read.value.subarray(at, at + MAX_PIECE_BYTES));
        await writer.write(join(await sealChunk(seal, content)));
      }
    }
    await writer.write(join(await sealToEnd(CHUNKED, seal, STREAM_END)));
  } catch {
    // One side has gone. The call learns of that from the cancel, and the caller from the lack of a final chunk.
    await reader.cancel().catch(() => null);
  }
  await writer.close().catch(() => null);
}
