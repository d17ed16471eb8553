import { and, desc, eq, getTableColumns, lt, not, or, type SQL, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Pico } from "../../core/money/pico.ts";
import { type Database, unlessOvertaken, unlessTaken } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { listings } from "../schema/facilitator.ts";
import { postings } from "../schema/postings.ts";
import { sanctionedWallets } from "../schema/sanctions.ts";
import { appendAudit } from "./audit.ts";
import { retarget } from "./postings.ts";

export type ListingRow = typeof listings.$inferSelect;

const IS_SANCTIONED = sql<boolean>`exists (select from ${sanctionedWallets} where wallet = listings.pay_to)`;
const IS_SHOWN = and(listings.isListed, not(listings.isRemoved), not(IS_SANCTIONED));

export async function findListing(db: Database, id: string, onlyIf?: SQL): Promise<ListingRow | null> {
  const [row] = await db
    .select()
    .from(listings)
    .where(and(eq(listings.id, id), onlyIf));
  return row ?? null;
}

export function findShown(db: Database, scope: string, id: string): Promise<ListingRow | null> {
  return findListing(db, id, and(eq(listings.scope, scope), IS_SHOWN));
}

/** The seller's own listing of a URL, and that of the URL's owner. They may be one. */
export function listingsOfResource(db: Database, { id, scope, resource }: ListingRow): Promise<ListingRow[]> {
  const isOwners = and(eq(listings.scope, scope), eq(listings.resource, resource), not(listings.isRemoved));
  return db
    .select()
    .from(listings)
    .where(or(eq(listings.id, id), isOwners));
}

/** Adds a listing, or replaces an earlier one. "overtaken" if that is later or removed, or the URL is another's. */
export async function saveListing(
  db: Database,
  row: ListingRow,
  most: number,
): Promise<"saved" | "full" | "overtaken"> {
  const { id, scope, payTo, resource, createdAt, isRemoved, ...changing } = row;
  const others = sql`(select count(*) from ${listings} where pay_to = ${payTo} and scope = ${scope} and id <> ${id})`;
  let isSaved = false;
  const saving = db
    .batch([
      // A seller's writes take turns, so that each counts the one before it.
      db.execute(sql`select pg_advisory_xact_lock(hashtext(${payTo}))`),
      db
        .insert(listings)
        .values({ ...row, payTo: sql`case when ${others} < ${most} then ${payTo} end` })
        .onConflictDoUpdate({
          target: listings.id,
          set: changing,
          setWhere: and(lt(listings.issuedAt, row.issuedAt), not(listings.isRemoved)),
        })
        .returning({ id: listings.id }),
    ])
    .then(([, written]) => {
      isSaved = written.length > 0;
    });
  if (!(await unlessOvertaken(unlessTaken(saving)))) return "full";
  return isSaved ? "saved" : "overtaken";
}

interface Search {
  scope: string;
  tag?: string;
  limit: number;
  offset: number;
}

/** Oldest first, so that neither a new listing nor an edit moves the others between pages. */
export async function searchListings(db: Database, { scope, tag, limit, offset }: Search) {
  const isFound = and(eq(listings.scope, scope), IS_SHOWN, tag ? sql`${listings.tags} ? ${tag}` : undefined);
  const [rows, total] = await Promise.all([
    db
      .select()
      .from(listings)
      .where(isFound)
      .orderBy(listings.createdAt, listings.id)
      .limit(limit)
      .offset(offset),
    db.$count(listings, isFound),
  ]);
  return { rows, total };
}

/** Newest first, shown or not. `search` is any part of an id, a wallet or a URL. */
export function listListings(
  db: Database,
  { scope, search, cursor, limit }: { scope: string; search?: string; cursor: string; limit: number },
) {
  const { id, payTo, resource, createdAt } = listings;
  const isFound = sql`strpos(lower(concat_ws(' ', ${id}, ${payTo}, ${resource})), lower(${search})) > 0`;
  const isOlder = sql`(${createdAt}, ${id}) < (select last.created_at, last.id from listings last where last.id = ${cursor})`;
  return db
    .select({ ...getTableColumns(listings), isSanctioned: IS_SANCTIONED })
    .from(listings)
    .where(and(eq(listings.scope, scope), search ? isFound : undefined, cursor ? isOlder : undefined))
    .orderBy(desc(createdAt), desc(id))
    .limit(limit);
}

export async function removeListing(db: Database, id: string, event: AuditEvent): Promise<void> {
  const isStanding = sql`exists (select from ${listings} where id = ${id} and not is_removed for update)`;
  await db.batch([
    appendAudit(db, OPERATOR_CHAIN, [event], isStanding),
    db.update(listings).set({ isRemoved: true }).where(eq(listings.id, id)),
  ]);
}

interface Float {
  balancePico: Pico;
  fundedPico: Pico;
  debitedPico: Pico;
}

export async function readFloat(db: Database, accountId: string): Promise<Float> {
  const posted = (kind: "payment" | "gas") =>
    sql`coalesce(sum(${postings.postedPico}) filter (where ${eq(postings.kind, kind)}), 0)`;
  const [row] = await db
    .select({
      balancePico: accounts.balancePico,
      fundedPico: posted("payment").mapWith(BigInt),
      debitedPico: sql`-${posted("gas")}`.mapWith(BigInt),
    })
    .from(accounts)
    .leftJoin(postings, eq(postings.accountId, accounts.id))
    .where(eq(accounts.id, accountId))
    .groupBy(accounts.id);
  return row ?? { balancePico: 0n, fundedPico: 0n, debitedPico: 0n };
}

/** It never raises one, so it may be repeated. */
export function lowerDebit(db: Database, id: string, debitPico: Pico) {
  return retarget(db, id, -debitPico, lt(postings.targetPico, -debitPico));
}
