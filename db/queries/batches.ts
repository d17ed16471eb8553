import {
  and,
  asc,
  desc,
  eq,
  gt,
  gte,
  inArray,
  isNotNull,
  isNull,
  lte,
  not,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import {
  type Batch,
  dataKeyId,
  ENDED,
  inputsUntil,
  isAmong,
  type Owner,
  RUNNING,
  UNUSED,
} from "../../core/batches/batch.ts";
import { isoTime } from "../../core/time.ts";
import { type Database, isUniqueViolation } from "../client.ts";
import { batches } from "../schema/batches.ts";
import { type DataKeyRow, deleteDataKey, insertDataKey, setDataKeyExpiry } from "./data-keys.ts";
import { isTeams } from "./teams.ts";

export type BatchRow = typeof batches.$inferSelect;

/** Whose batches may be seen: one key's, or with no key the whole account's. */
export type Viewer = Pick<Owner, "accountId"> & Partial<Owner> & { teamId?: string };

const hasContent = (now: number) => and(not(batches.isPurged), gt(batches.keptUntil, now));

function seenBy({ accountId, keyHash, teamId }: Viewer): SQL | undefined {
  return and(
    eq(batches.accountId, accountId),
    keyHash ? eq(batches.keyHash, keyHash) : undefined,
    teamId ? isTeams(batches.keyHash, teamId) : undefined,
  );
}

export async function findBatch(db: Database, viewer: Viewer, id: string): Promise<BatchRow | null> {
  const [row] = await db
    .select()
    .from(batches)
    .where(and(eq(batches.id, id), seenBy(viewer)));
  return row ?? null;
}

export function countOpenBatches(db: Database, accountId: string, now: number): Promise<number> {
  return db.$count(batches, and(seenBy({ accountId }), hasContent(now), isNull(batches.endedAt)));
}

/** Newest first. */
export function listBatches(db: Database, viewer: Viewer, after: string | null, limit: number) {
  const isOlder = sql`(${batches.createdAt}, ${batches.id}) < (select created_at, id from batches last where last.id = ${after})`;
  return db
    .select()
    .from(batches)
    .where(and(seenBy(viewer), isNotNull(batches.createdAt), after === null ? undefined : isOlder))
    .orderBy(desc(batches.createdAt), desc(batches.id))
    .limit(limit);
}

interface FileQuery {
  inputs: boolean;
  results: boolean;
  order: "asc" | "desc";
  /** The first id that may be given. */
  from: string | null;
  limit: number;
}

/** The rows that have a file to read. */
export function listWithFiles(db: Database, owner: Owner, query: FileQuery, now: number) {
  const [sort, isFrom] = query.order === "asc" ? [asc, gte] : [desc, lte];
  const hasInput = inArray(batches.status, ["uploaded", ...RUNNING]);
  const hasResults = sql`${batches.endedAt} is not null and ${batches.outputBytes} + ${batches.errorsBytes} > 0`;
  const hasFile = or(query.inputs ? hasInput : sql`false`, query.results ? hasResults : sql`false`);
  return db
    .select()
    .from(batches)
    .where(
      and(seenBy(owner), hasContent(now), hasFile, query.from ? isFrom(batches.id, query.from) : undefined),
    )
    .orderBy(sort(batches.id))
    .limit(query.limit);
}

export async function insertUpload(db: Database, batch: Batch, keys: DataKeyRow[]): Promise<void> {
  await db.batch([db.insert(batches).values(batch), ...keys.map((key) => insertDataKey(db, key))]);
}

/** Makes the row and the two keys agree with the object. Safe to repeat. */
export async function recordBatch(db: Database, batch: Batch, now: number): Promise<void> {
  const [inputs, results] = [dataKeyId(batch.id, "inputs"), dataKeyId(batch.id, "results")];
  await db.batch([
    db.update(batches).set(batch).where(eq(batches.id, batch.id)),
    isAmong(batch, ENDED) ? deleteDataKey(db, inputs) : setDataKeyExpiry(db, inputs, inputsUntil(batch), now),
    setDataKeyExpiry(db, results, batch.keptUntil, now),
  ]);
}

/** For a batch whose object is empty. If it was still running, the object was lost, and its counts stay as last recorded. */
export async function recordPurge(db: Database, id: string, now: number): Promise<void> {
  const withStatus = (statuses: readonly Batch["status"][]) =>
    and(eq(batches.id, id), inArray(batches.status, statuses));
  await db.batch([
    deleteDataKey(db, dataKeyId(id, "inputs")),
    deleteDataKey(db, dataKeyId(id, "results")),
    db.delete(batches).where(withStatus(UNUSED)),
    db.update(batches).set({ status: "expired", endedAt: now }).where(withStatus(RUNNING)),
    db
      .update(batches)
      .set({ isPurged: true, keptUntil: sql`least(${batches.keptUntil}, ${isoTime(now)})` })
      .where(eq(batches.id, id)),
  ]);
}

/** The batches whose objects should be at work, or should have emptied themselves. */
export async function pageOfDueBatches(db: Database, after: string | null, limit: number, now: number) {
  const isDue = or(inArray(batches.status, RUNNING), lte(batches.keptUntil, now));
  const rows = await db
    .select({ id: batches.id })
    .from(batches)
    .where(and(not(batches.isPurged), isDue, gt(batches.id, after ?? "")))
    .orderBy(batches.id)
    .limit(limit);
  return rows.map(({ id }) => id);
}

type Claim = Record<"claim" | "fingerprint", string> & { claimedAt: number };

/** Gives an Idempotency-Key to an unused file, unless another has it. Gives the row that then has it, if any. */
export async function claimFor(db: Database, id: string, claim: Claim): Promise<BatchRow | null> {
  await db
    .update(batches)
    .set(claim)
    .where(and(eq(batches.id, id), isNull(batches.claim), isNull(batches.createdAt)))
    .catch((error) => {
      if (!isUniqueViolation(error)) throw error;
    });
  const [row] = await db.select().from(batches).where(eq(batches.claim, claim.claim));
  return row ?? null;
}
