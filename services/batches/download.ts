import { Buffer } from "node:buffer";
import type { ResultKind } from "../../core/batches/batch.ts";
import type { Context } from "../context.ts";
import { PART_BYTES, type Piece } from "./api.ts";
import { askBatch } from "./client.ts";
import type { FileView } from "./read.ts";

const NEW_LINE = Buffer.from("\n");
const COMMA = Buffer.from(",\n");

export async function* fileContent(ctx: Context, { batch, kind }: FileView): AsyncGenerator<Uint8Array> {
  const { id, fileBytes } = batch;
  if (kind === "input") {
    for (let index = 0; index * PART_BYTES < fileBytes; index++)
      yield await askBatch(ctx, id, (object) => object.input(index));
    return;
  }
  let isFirst = true;
  for await (const pieces of resultsAfter(ctx, id, kind, 0)) {
    yield joined(pieces, NEW_LINE, isFirst);
    isFirst = false;
  }
  yield NEW_LINE;
}

/** A page of results as JSON, each on a line of its own. Even a page may be too large to hold. */
export async function* resultsPage(
  ctx: Context,
  id: string,
  afterLine: number,
  limit: number,
): AsyncGenerator<Uint8Array> {
  const lines: number[] = [];
  let opening = '{"data":[\n';
  for await (const pieces of resultsAfter(ctx, id, null, afterLine)) {
    const isFirst = lines.length === 0;
    const over = pieces.findIndex(({ line }) => line !== null && lines.push(line) > limit);
    yield Buffer.concat([
      Buffer.from(opening),
      joined(over < 0 ? pieces : pieces.slice(0, over), COMMA, isFirst),
    ]);
    opening = "";
    if (over >= 0) break;
  }
  yield Buffer.from(`${opening}\n],"next_cursor":${lines.length > limit ? `"${lines[limit - 1]}"` : null}}`);
}

async function* resultsAfter(ctx: Context, id: string, kind: ResultKind | null, line: number) {
  let pieces = await askBatch(ctx, id, (batch) => batch.results(kind, { line }));
  for (let last = pieces.at(-1); last; last = pieces.at(-1)) {
    yield pieces;
    const { position } = last;
    pieces = await askBatch(ctx, id, (batch) => batch.results(kind, { position }));
  }
}

function joined(pieces: Piece[], separator: Uint8Array, isFirst: boolean): Uint8Array {
  const parts = pieces.flatMap(({ line, bytes }) => (line === null ? [bytes] : [separator, bytes]));
  return Buffer.concat(parts.slice(isFirst ? 1 : 0));
}

/**
 * The first chunk is read before the status is sent, so that a refusal is still an error reply. After that
 * the platform ends a broken body as it does a whole one, and only `size`, as Content-Length, tells them apart.
 */
export async function streamed(
  chunks: AsyncGenerator<Uint8Array>,
  contentType: string,
  size?: number,
): Promise<Response> {
  const first = await chunks.next();
  const send = (stream: ReadableStreamDefaultController, next: IteratorResult<Uint8Array>) =>
    next.done ? stream.close() : stream.enqueue(next.value);
  const body = new ReadableStream({
    start: (stream) => send(stream, first),
    pull: async (stream) => send(stream, await chunks.next()),
  });
  const headers = {
    "content-type": contentType,
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  };
  return new Response(size === undefined ? body : body.pipeThrough(new FixedLengthStream(size)), { headers });
}
