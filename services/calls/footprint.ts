import type { ModelRequest } from "../../core/calls/request.ts";
import { forgetPrompt } from "../../core/dialects/translate-request.ts";
import { heapBytesOf, parseJsonBody } from "../../core/json/parse.ts";
import type { JsonObject } from "../../core/json/types.ts";
import { MAX_REPLY_BYTES } from "../../core/limits.ts";
import { declaredLength, free, joinAndFree, piecesOf } from "../bytes.ts";
import type { Context } from "../context.ts";
import type { Claim } from "../memory/budget.ts";
import { encodeInPieces } from "../memory/encode.ts";
import { countedBody } from "./delivery.ts";

const KB = 1024;

/** Any call's own objects, and a stream's buffers. Both are measured by `npm run bench:heap`. */
const CALL_BYTES = 32 * KB;
const STREAM_BYTES = 112 * KB;
/** Up to this, a prompt or a reply is not worth weighing again. */
const SLIGHT_BYTES = 64 * KB;
/** A whole reply is at once its parsed form, the text that we write from that, and the bytes of the text. */
const REPLY_COPIES = 3;
const LARGE_REPLY_BYTES = 4 * KB * KB;
/** Sizes are told to the budget in steps, so that most events of a stream cost it nothing. */
const STEP_BYTES = 32 * KB;

const utf8 = new TextDecoder();
const toUtf8 = new TextEncoder();

/** What one call holds of its isolate's memory, from stage to stage. */
export class Footprint {
  readonly #ctx: Context;
  readonly #request: Claim;
  readonly #reply: Claim;
  #promptBytes = 0;
  #asked: ModelRequest | null = null;

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#request = ctx.memory.claim();
    this.#reply = ctx.memory.claim();
  }

  /** Throws `overloaded` if there is no room for the request. */
  parse(body: Uint8Array, read: (json: unknown) => ModelRequest): ModelRequest {
    const json = parseJsonBody(body, "body", (heapBytes) => {
      // The platform keeps a copy of what is sent to the provider.
      this.#promptBytes = heapBytes + body.length;
      this.#request.take(CALL_BYTES + this.#promptBytes);
    });
    this.#asked = read(json);
    if (this.#asked.stream) this.#request.take(STREAM_BYTES + this.#promptBytes);
    return this.#asked;
  }

  /** A stream can run for minutes after its provider has been chosen, and needs no prompt for that. */
  letGoOfPrompt(shaped: ModelRequest): void {
    if (this.#asked) forgetPrompt(this.#asked);
    forgetPrompt(shaped);
    if (this.#promptBytes > SLIGHT_BYTES)
      this.#request.set(STREAM_BYTES + heapBytesOf(JSON.stringify(shaped.body)));
  }

  /** What a stream has come to keep of its own reply. */
  keeps(bytes: number): void {
    if (bytes - this.#reply.bytes > STEP_BYTES) this.#reply.set(bytes);
  }

  /** A whole reply's text, read as there is room for it. Null if it is over the limit. */
  async readReply(response: Response, signal: AbortSignal): Promise<string | null> {
    const declared = declaredLength(response);
    if (declared !== null && declared <= SLIGHT_BYTES) return utf8.decode(await response.arrayBuffer());
    if (declared !== null && declared > MAX_REPLY_BYTES) return null;
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of piecesOf(response)) {
      size += piece.length;
      if (size > MAX_REPLY_BYTES) return null;
      pieces.push(piece);
      if (size > SLIGHT_BYTES) await this.#reply.takeInTurn((declared ?? size) * REPLY_COPIES, signal);
    }
    const bytes = joinAndFree(pieces, size);
    const text = utf8.decode(bytes);
    free(bytes);
    return text;
  }

  /** The largest replies would not fit as their parsed form, their text and their bytes at once. */
  encode(reply: JsonObject): Uint8Array {
    const isLarge = this.#reply.bytes > LARGE_REPLY_BYTES * REPLY_COPIES;
    return isLarge ? encodeInPieces(reply) : toUtf8.encode(JSON.stringify(reply));
  }

  /** The next provider may take minutes, and other calls' replies would wait for the turn of one that failed. */
  letGoOfReply(): void {
    this.#reply.release();
  }

  /** The body for a whole reply, which ends the call. */
  deliver(bytes: Uint8Array): Uint8Array | ReadableStream<Uint8Array> {
    this.letGoOfReply();
    return countedBody(this.#ctx, bytes, () => this.end());
  }

  end(): void {
    this.#request.release();
    this.#reply.release();
  }
}
