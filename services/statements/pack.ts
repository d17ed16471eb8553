import { sha256Hex } from "../../core/sha256.ts";
import {
  MANIFEST_TYPE,
  type Manifest,
  PACK_FORMAT,
  PART_CALLS,
  partsOf,
  type SavedPart,
} from "../../core/statements/formats.ts";
import type { Period } from "../../core/statements/period.ts";
import { isoTime } from "../../core/time.ts";
import { checkpointSize } from "../../core/tlog/checkpoint.ts";
import { listCharges, sumCharges } from "../../db/queries/statements.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { signJws } from "../keyring/sign.ts";
import { gatherEvidence, type LogSizes } from "../proofs/evidence.ts";
import { openCursor, type Progress, sealCursor } from "./cursor.ts";
import { type Reader, takeSnapshot } from "./snapshot.ts";

type PackQuery = Period & LogSizes & { cursor: string };

export async function readPart(
  ctx: Context,
  reader: Reader,
  query: PackQuery,
): Promise<{ data: SavedPart; next_cursor: string | null }> {
  const progress = await (query.cursor
    ? openCursor(ctx, reader, query, query.cursor)
    : begin(ctx, reader, query));
  const { pack, selection, part, after, size, since } = progress;
  const rows = await listCharges(ctx.db, selection, after, pack.part_size);
  const calls = rows.map(({ id, at, keyHash, amountPico, receipt }) => ({
    id,
    at: isoTime(at),
    key_hash: keyHash,
    amount_pico: (-amountPico).toString(),
    receipt_sha256: receipt && sha256Hex(receipt),
  }));
  const manifest: Manifest = { v: 1, pack, part, parts: partsOf(pack), calls };
  const signed = await signJws((await keyring.get(ctx)).signer, MANIFEST_TYPE, manifest);
  const receipts = rows.flatMap(({ receipt }) => receipt ?? []);
  const evidence = await gatherEvidence(ctx, { receipts, alsoSigned: [signed], size, since });
  const data: SavedPart = { format: PACK_FORMAT, manifest, signed, receipts, evidence };

  const last = rows.at(-1);
  if (!last || part >= manifest.parts) return { data, next_cursor: null };
  const next = {
    ...progress,
    part: part + 1,
    after: { at: last.at, seq: last.seq },
    // Every part rests on the first one's checkpoint.
    size: checkpointSize(evidence.checkpoint),
  };
  return { data, next_cursor: await sealCursor(ctx, reader, next) };
}

/** The totals are summed once, here, so that each later part costs only its own rows. */
async function begin(ctx: Context, reader: Reader, query: PackQuery): Promise<Progress> {
  const { selection, scope } = await takeSnapshot(ctx, reader, query);
  const charges = await sumCharges(ctx.db, selection);
  const pack = { id: randomHex(12), ...scope, charges, part_size: PART_CALLS };
  return { pack, selection, part: 1, after: null, size: query.size, since: query.since };
}
