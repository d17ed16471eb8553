import { fail } from "../../core/errors.ts";
import { canonicalJson } from "../../core/json/canonical.ts";
import { utf8Length } from "../../core/text.ts";
import { unixSeconds } from "../../core/time.ts";
import { ENTRY_VERSION, MAX_ENTRY_BYTES, type NewEntry } from "../../core/tlog/entries.ts";
import { isSameHash, leafHash } from "../../core/tlog/merkle.ts";
import { TiledTree, tilesFor } from "../../core/tlog/tiles.ts";
import { commitEntries, LOG_TREE, readTiles, type Statement, saveTiles } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { logDamaged, readHead } from "./checkpoint.ts";
import { logIdentity } from "./identity.ts";

const MAX_TRIES = 20;
const RETRY_SPREAD_MS = 20;

interface Addition {
  entries: NewEntry[];
  /** What must commit with them, or not at all. */
  also?: Statement[];
}

/**
 * The one way to add to the log. `gather` is told the index that its first entry will have. If anything
 * else is added meanwhile, nothing commits and it runs again, so what it has read cannot be logged twice.
 * Gives the entries that were added.
 */
export async function appendToLog(
  ctx: Context,
  gather: (index: number) => Promise<Addition>,
): Promise<NewEntry[]> {
  const { db } = ctx;
  let takenPlace: number | null = null;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const head = await readHead(ctx);
    // Whoever wins a race has committed a checkpoint. Without one, no retry could ever succeed.
    if (head.size === takenPlace) logDamaged();
    const { entries, also = [] } = await gather(head.size);
    if (entries.length === 0) return [];

    const edge = tilesFor([[0, head.size]]).map((id) => ({ ...id, tree: LOG_TREE }));
    const tree = new TiledTree(await readTiles(db, edge));
    if (!isSameHash(tree.hashOf([0, head.size]), head.root)) logDamaged();
    const createdAt = Date.now();
    const rows = entries.map((entry, offset) => rowOf(entry, head.size + offset, createdAt));
    const leaves = rows.map((row) => Uint8Array.fromHex(row.leafHash));
    const tiles = tree.append(head.size, leaves);
    const size = head.size + rows.length;
    const root = tree.hashOf([0, size]).toHex();
    const checkpoint = { size, root, mac: (await logIdentity.get(ctx)).mac(size, root), createdAt };
    if (await commitEntries(db, rows, checkpoint, [saveTiles(db, LOG_TREE, tiles), ...also])) return entries;
    takenPlace = head.size;
    await scheduler.wait(Math.random() * RETRY_SPREAD_MS * tries);
  }
  return fail("conflict", "The log kept growing while this was being added. Run it again.");
}

function rowOf(added: NewEntry, position: number, now: number) {
  const entry = canonicalJson({ ...added, v: ENTRY_VERSION, at: unixSeconds(now) });
  if (utf8Length(entry) > MAX_ENTRY_BYTES) throw new RangeError("log entry is too long");
  return { position, kind: added.kind, sha256: added.sha256, leafHash: leafHash(entry).toHex(), entry };
}
