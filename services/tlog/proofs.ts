import { fail } from "../../core/errors.ts";
import type { Logged, LogProof } from "../../core/proofs/formats.ts";
import { consistencyRanges, type Head, inclusionRanges } from "../../core/tlog/merkle.ts";
import { type EntryRow, LOG_TREE } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { readHead, signHead } from "./checkpoint.ts";
import { hashesOf } from "./trees.ts";

/** Those of the entries that this head has, each with its path. */
export async function proveEntries(ctx: Context, rows: EntryRow[], { size }: Head): Promise<Logged[]> {
  const within = rows.filter(({ position }) => position < size).sort((a, b) => a.position - b.position);
  const paths = await hashesOf(
    ctx,
    within.map(({ position }) => ({ tree: LOG_TREE, ranges: inclusionRanges(position, size) })),
  );
  return within.map(({ position, entry }, at) => ({ index: position, entry, hashes: paths[at] ?? [] }));
}

/** Up to the newest checkpoint, or the one of this size. */
export async function proveEntry(ctx: Context, row: EntryRow, size?: number): Promise<LogProof> {
  const head = await readHead(ctx, size);
  const [logged] = await proveEntries(ctx, [row], head);
  if (!logged)
    fail(
      "not_found",
      `That is entry ${row.position}, so the checkpoint of size ${head.size} is from before it.`,
    );
  return { ...logged, checkpoint: await signHead(ctx, head) };
}

export async function proveConsistency(ctx: Context, from: number, { size }: Head): Promise<string[]> {
  if (from > size)
    fail("not_found", `The log has ${size} entries at that checkpoint, which is fewer than ${from}.`);
  return (await hashesOf(ctx, [{ tree: LOG_TREE, ranges: consistencyRanges(from, size) }])).flat();
}

/** As evidence has it. Undefined if the reader named no earlier size. */
export async function consistencySince(ctx: Context, from: number | undefined, head: Head) {
  return from === undefined ? undefined : { from, hashes: await proveConsistency(ctx, from, head) };
}
