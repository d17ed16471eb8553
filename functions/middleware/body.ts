import { fail, WaybillError } from "../../core/errors.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { MAX_BATCH_BYTES, MAX_REQUEST_BYTES } from "../../core/limits.ts";
import { formatDuration, MINUTE_MS } from "../../core/time.ts";
import {
  declaredLength,
  FIRST_PIECE_BYTES,
  free,
  joinAndFree,
  MissedDeadline,
  nextPieceBytes,
  piecesOf,
} from "../../services/bytes.ts";
import type { Claim, Share } from "../../services/memory/budget.ts";

/** How much of a refused body we read and throw away. */
const MAX_DISCARD_BYTES = MAX_BATCH_BYTES + MAX_REQUEST_BYTES;
/** For a body that is held as it arrives. */
const ARRIVAL_MS = 2 * MINUTE_MS;
/** What an upload that is passed on in parts has in hand at a time. */
const UPLOAD_WINDOW_BYTES = 4 * 1024 * 1024;
/** Its bytes and their text. */
const BODY_COPIES = 2;
/** With its parsed form, and what is sent on. */
const REQUEST_COPIES = 4;

/** A request's body, counted against the isolate's memory by what has arrived, and never by what is promised. */
export class Body {
  readonly #request: Request;
  readonly #share: Share;
  readonly #claim: Claim;
  readonly #sender: string;
  #held: Uint8Array | null = null;

  constructor(request: Request, share: Share, sender: string) {
    this.#request = request;
    this.#share = share;
    this.#claim = share.claim();
    this.#sender = sender;
  }

  async bytes(maxBytes = MAX_REQUEST_BYTES): Promise<Uint8Array> {
    const declared = declaredLength(this.#request);
    if (declared !== null && declared > maxBytes) tooLarge(maxBytes);
    if (declared !== null && declared <= FIRST_PIECE_BYTES)
      return new Uint8Array(await this.#request.arrayBuffer().catch(unread));
    this.#claim.check((declared ?? 0) * REQUEST_COPIES);
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of this.pieces()) {
      size += piece.length;
      if (size > maxBytes) tooLarge(maxBytes);
      pieces.push(piece);
    }
    this.#claim.take(size * BODY_COPIES);
    this.#held = joinAndFree(pieces, size);
    return this.#held;
  }

  json(bytes: Uint8Array): unknown {
    if (!this.#held) return parseJsonBody(bytes);
    return parseJsonBody(bytes, "body", (heapBytes) =>
      this.#claim.take(bytes.length * BODY_COPIES + heapBytes),
    );
  }

  /** For a reader that keeps them all. One that stops early leaves the rest for `discardBody`. */
  pieces(): AsyncIterable<Uint8Array> {
    return this.#counted(piecesOf(this.#request, Date.now() + ARRIVAL_MS), Infinity);
  }

  /** For a reader that passes them on, and may take as long as it likes. */
  upload(): AsyncIterable<Uint8Array> {
    return this.#counted(this.#request.body?.values({ preventCancel: true }) ?? [], UPLOAD_WINDOW_BYTES);
  }

  /** What `bytes` gave must not be read after this. */
  release(): void {
    if (this.#held) free(this.#held);
    this.#share.sender = null;
    this.#claim.release();
  }

  async *#counted(pieces: AsyncIterable<Uint8Array> | [], mostBytes: number): AsyncIterable<Uint8Array> {
    let size = 0;
    this.#share.sender = this.#sender;
    const stopRenewing = this.#share.keepRenewing();
    try {
      for await (const piece of pieces) {
        size += piece.length;
        if (size >= FIRST_PIECE_BYTES) this.#claim.take(Math.min(size + nextPieceBytes(size), mostBytes));
        yield piece;
      }
    } catch (error) {
      unread(error);
    } finally {
      stopRenewing();
      this.#share.sender = null;
    }
  }
}

function unread(error: unknown): never {
  if (error instanceof WaybillError) throw error;
  if (error instanceof MissedDeadline)
    fail(
      "body_too_slow",
      `The body did not arrive within ${formatDuration(ARRIVAL_MS)}. Send it again, or send less.`,
    );
  return fail("invalid_request", "The connection broke before the whole body had arrived. Send it again.");
}

function tooLarge(maxBytes: number): never {
  if (maxBytes < MAX_REQUEST_BYTES)
    fail("body_too_large", `The body is over this route's limit of ${maxBytes / 1024} KB. Send less.`);
  const limit = `${MAX_REQUEST_BYTES / 1024 / 1024} MB`;
  return fail(
    "body_too_large",
    `The body is over the limit of ${limit}. Send less, or link to images by URL.`,
  );
}

/** A client that is still sending when we hang up sees a broken connection instead of our error. */
export async function discardBody({ body }: Request): Promise<void> {
  if (!body || body.locked) return;
  let size = 0;
  try {
    for await (const chunk of body) {
      size += chunk.byteLength;
      if (size > MAX_DISCARD_BYTES) return;
    }
  } catch {
    // The client has gone, so there is nobody to tell.
  }
}
