import { createHash } from "node:crypto";
import type { Owner } from "../../core/batches/batch.ts";
import type { Unpacker } from "../../core/batches/unpack.ts";
import { fail } from "../../core/errors.ts";
import { MAX_BATCH_BYTES, MAX_OPEN_BATCHES } from "../../core/limits.ts";
import { countOpenBatches } from "../../db/queries/batches.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { PART_BYTES, type View } from "./api.ts";
import { askBatch } from "./client.ts";

interface Upload<Fields> {
  body: AsyncIterable<Uint8Array>;
  unpacker: Unpacker;
  /** Checks the body's other fields. They may come after the requests. */
  check(fields: unknown): Fields;
  filename(fields: Fields): string;
}

interface Uploaded<Fields> extends View {
  fields: Fields;
  /** Of the file. It never leaves memory. */
  sha256: string;
}

/** Passes a file on to a new object as it arrives. If it is refused, nothing of it stays. */
export async function upload<Fields>(
  ctx: Context,
  { accountId, keyHash }: Owner,
  { body, unpacker, check, filename }: Upload<Fields>,
): Promise<Uploaded<Fields>> {
  if ((await countOpenBatches(ctx.db, accountId, Date.now())) >= MAX_OPEN_BATCHES) {
    const message = `The account has ${MAX_OPEN_BATCHES} unused files and running batches. Delete a file, or wait for a batch to end.`;
    fail("conflict", message);
  }
  const id = timeOrderedHex(Date.now());
  try {
    await askBatch(ctx, id, (batch) => batch.begin(id, { accountId, keyHash }));
    const hash = createHash("sha256");
    let size = 0;
    for await (const part of inParts(body, unpacker)) {
      const index = size / PART_BYTES;
      size += part.length;
      if (size > MAX_BATCH_BYTES)
        fail("body_too_large", `The requests are over ${MAX_BATCH_BYTES / 1024 / 1024} MB. Split them.`);
      hash.update(part);
      await askBatch(ctx, id, (batch) => batch.append(index, part));
    }
    const fields = check(unpacker.end());
    const view = await askBatch(ctx, id, (batch) => batch.complete(size, filename(fields)));
    return { ...view, fields, sha256: hash.digest("hex") };
  } catch (error) {
    await discard(ctx, id);
    throw error;
  }
}

/** If this fails, the file expires by itself. */
export async function discard(ctx: Context, id: string): Promise<void> {
  const discarding = askBatch(ctx, id, (batch) => batch.discard());
  // The sender may have left, which stops its request.
  ctx.background("batch_discard", discarding);
  await Promise.allSettled([discarding]);
}

/** Each part is good only until the next is asked for. */
async function* inParts(body: AsyncIterable<Uint8Array>, unpacker: Unpacker): AsyncIterable<Uint8Array> {
  const part = new Uint8Array(PART_BYTES);
  let filled = 0;
  for await (const chunk of body) {
    for (let piece of unpacker.write(chunk)) {
      while (piece.length > 0) {
        const taken = piece.subarray(0, PART_BYTES - filled);
        part.set(taken, filled);
        piece = piece.subarray(taken.length);
        filled = (filled + taken.length) % PART_BYTES;
        if (filled === 0) yield part;
      }
    }
  }
  if (filled > 0) yield part.slice(0, filled);
}
