import { and, desc, eq, gt, inArray, lt, lte, ne, or, sql } from "drizzle-orm";
import { INFLOWS } from "../../core/account/postings.ts";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Hex } from "../../core/chain/values.ts";
import { newValues, rowsOf } from "../bulk.ts";
import { type Database, unlessOvertaken } from "../client.ts";
import { chainCursors, transfers } from "../schema/chain.ts";
import { postings } from "../schema/postings.ts";
import { appendAudit } from "./audit.ts";
import type { PostingRow } from "./postings.ts";

export type Cursor = typeof chainCursors.$inferSelect;
export type TransferRow = typeof transfers.$inferSelect;

/** Money that came in has a posting, under the same id. */
export interface Recorded {
  transfer: TransferRow;
  posting: PostingRow | null;
}

export async function readCursor(db: Database, scope: string): Promise<Cursor | null> {
  const [row] = await db.select().from(chainCursors).where(eq(chainCursors.scope, scope));
  return row ?? null;
}

export async function startCursor(db: Database, cursor: Cursor): Promise<void> {
  await db.insert(chainCursors).values(cursor).onConflictDoNothing();
}

/** It takes a turn, so a reading that is under way cannot undo it. */
export async function rewindCursor(
  db: Database,
  scope: string,
  to: { number: number; hash: Hex },
  event: AuditEvent,
): Promise<void> {
  await db.batch([
    db
      .update(chainCursors)
      .set({ block: to.number, blockHash: to.hash, turn: sql`${chainCursors.turn} + 1` })
      .where(and(eq(chainCursors.scope, scope), gt(chainCursors.block, to.number))),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
}

/** True for one caller, if the chain has not been read since `before`. */
export async function claimReading(
  db: Database,
  scope: string,
  before: number,
  now: number,
): Promise<boolean> {
  const claimed = await db
    .update(chainCursors)
    .set({ checkedAt: now })
    .where(and(eq(chainCursors.scope, scope), lt(chainCursors.checkedAt, before)))
    .returning({ scope: chainCursors.scope });
  return claimed.length > 0;
}

function recorded(db: Database) {
  return db
    .select({ transfer: transfers, posting: postings })
    .from(transfers)
    .leftJoin(postings, eq(postings.id, transfers.id));
}

/** Those that are on the chain in a range of blocks, as far as we know, and all that are pending. */
export function readStanding(
  db: Database,
  scope: string,
  after: number,
  through: number,
): Promise<Recorded[]> {
  const { block, status } = transfers;
  const isInRange = and(gt(block, after), lte(block, through), ne(status, "orphaned"));
  return recorded(db).where(and(eq(transfers.scope, scope), or(isInRange, eq(status, "pending"))));
}

export async function findRecorded(db: Database, ids: string[]): Promise<Recorded[]> {
  return ids.length === 0 ? [] : recorded(db).where(inArray(transfers.id, ids));
}

/** Commits a reading of the chain. False if another has committed since `cursor.turn` was read. */
export function saveReading(db: Database, cursor: Cursor, changed: Recorded[]): Promise<boolean> {
  const { turn } = chainCursors;
  const nextTurn = sql`case when ${turn} = ${cursor.turn} then ${turn} + 1 end`;
  const moved = changed.map(({ transfer }) => transfer);
  const credits = changed.flatMap(({ posting }) => posting ?? []);
  return unlessOvertaken(
    db.batch([
      db
        .update(chainCursors)
        .set({ ...cursor, turn: nextTurn })
        .where(eq(chainCursors.scope, cursor.scope)),
      db
        .insert(transfers)
        .select(rowsOf(transfers, moved))
        .onConflictDoUpdate({ target: transfers.id, set: newValues(transfers) }),
      db
        .insert(postings)
        .select(rowsOf(postings, credits))
        .onConflictDoUpdate({
          target: postings.id,
          set: {
            kind: sql`excluded.kind`,
            targetPico: sql`excluded.target_pico`,
            isFinal: sql`excluded.is_final`,
          },
        }),
    ]),
  );
}

/** For a transfer that a request has seen before the indexer. Whatever the indexer has written stands. */
export function addTransfer(db: Database, row: TransferRow) {
  return db.insert(transfers).values(row).onConflictDoNothing();
}

/** Newest first, after the one whose id is `cursor`. */
export function listInflows(db: Database, accountId: string, cursor: string, limit: number) {
  const { id, createdAt } = postings;
  const isOlder = sql`(${createdAt}, ${id}) < (select created_at, id from postings where id = ${cursor})`;
  return db
    .select({ transfer: transfers, posting: postings })
    .from(postings)
    .innerJoin(transfers, eq(transfers.id, id))
    .where(
      and(eq(postings.accountId, accountId), inArray(postings.kind, INFLOWS), cursor ? isOlder : undefined),
    )
    .orderBy(desc(createdAt), desc(id))
    .limit(limit);
}
