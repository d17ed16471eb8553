import { decodeJwt } from "jose";
import { type Inclusion, TRACK_RECORD_TYPE, TrackRecord } from "../../core/agent-record/proofs.ts";
import { fail } from "../../core/errors.ts";
import { DAY_MS, isoTime, SECOND_MS } from "../../core/time.ts";
import { HASH_BYTES, inclusionRanges } from "../../core/tlog/merkle.ts";
import { TiledTree } from "../../core/tlog/tiles.ts";
import {
  listTrackRecords,
  readLeaves,
  saveTrackRecord,
  type TrackRecordRow,
} from "../../db/queries/agent-proofs.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { signAsNobody } from "./certificates.ts";
import { auditOf, type Subject } from "./reach.ts";

function treeOf({ leaves, size }: { leaves: string; size: number }) {
  const bytes = Uint8Array.fromHex(leaves);
  const tree = new TiledTree();
  tree.append(
    0,
    Array.from({ length: size }, (_, index) => bytes.subarray(index * HASH_BYTES, (index + 1) * HASH_BYTES)),
  );
  return { tree, root: tree.hashOf([0, size]).toHex() };
}

export function claimsIn({ signed }: TrackRecordRow): TrackRecord {
  return TrackRecord.parse(decodeJwt(signed));
}

/** `to` must be from before the journal was shipped, so that no receipt of the period can arrive later. */
export async function issueTrackRecord(
  ctx: Context,
  agent: Subject,
  days: number,
  to: number,
): Promise<TrackRecordRow> {
  // Totals of what is left would be false of a longer period.
  const from = to - Math.min(days * DAY_MS, ctx.config.GENERATION_RETENTION ?? Infinity);
  const found = await readLeaves(ctx.db, { ...agent, from, to });
  const { claims, signed } = await signAsNobody(ctx, TRACK_RECORD_TYPE, {
    from: isoTime(from),
    to: isoTime(to),
    receipts: found.size,
    truncated: found.isTruncated,
    incomplete: found.incomplete,
    cost_pico: String(found.costPico),
    root: treeOf(found).root,
  });
  const row = {
    id: `trk_${timeOrderedHex(to)}`,
    line: agent.line,
    signed,
    expiresAt: claims.exp * SECOND_MS,
  };
  await saveTrackRecord(ctx.db, agent.accountId, row, auditOf(agent, "agent.track_record_issued", { days }));
  return row;
}

export async function findTrackRecord(
  { db }: Context,
  { line }: Subject,
  id: string,
): Promise<TrackRecordRow> {
  const [row] = await listTrackRecords(db, { line, id, limit: 1 }, Date.now());
  return row ?? fail("not_found", "This agent has no such track record. One is kept for seven days.");
}

/** The tree is not kept. It is made again from the receipts, and must come to the root that was signed. */
export async function proveInclusion(
  ctx: Context,
  agent: Subject,
  id: string,
  callId: string,
): Promise<Inclusion> {
  const claims = claimsIn(await findTrackRecord(ctx, agent, id));
  const period = { from: Date.parse(claims.from), to: Date.parse(claims.to) };
  const found = await readLeaves(ctx.db, { ...agent, ...period }, callId);
  const { tree, root } = treeOf(found);
  if (root !== claims.root)
    fail(
      "conflict",
      "The gateway no longer has just the receipts that this was made from. Issue a new track record.",
    );
  const { index, receipt } =
    found.wanted ??
    fail("not_found", "receipt_id: this track record has no such receipt.", { param: "receipt_id" });
  return {
    receipt,
    index,
    path: inclusionRanges(index, found.size).map((range) => tree.hashOf(range).toHex()),
  };
}
