import { and, desc, eq, gt, inArray, type SQL, sql } from "drizzle-orm";
import type { Actor } from "../../core/account/journal.ts";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { draft } from "../../core/notices/notice.ts";
import { type Database, unlessTaken } from "../client.ts";
import { transactions, transfers } from "../schema/chain.ts";
import { payouts } from "../schema/payouts.ts";
import { postings } from "../schema/postings.ts";
import { appendAudit } from "./audit.ts";
import { raiseNotices } from "./notices.ts";
import { addPosting, retarget } from "./postings.ts";
import { voidTransaction } from "./transactions.ts";

export type PayoutRow = typeof payouts.$inferSelect;
export type PayoutOrder = Pick<
  PayoutRow,
  "id" | "scope" | "purpose" | "accountId" | "wallet" | "amountPico" | "createdAt"
>;
type Status = PayoutRow["status"];

const isIn = (id: string, ...statuses: Status[]) =>
  and(eq(payouts.id, id), inArray(payouts.status, statuses));
const standsAt = (id: string, ...statuses: Status[]) =>
  sql`exists (select from ${payouts} where ${isIn(id, ...statuses)})`;

/** Statements for the batch that writes its cause, which fail if its id is taken. One from an account's balance has a posting, under its own id. */
export function addPayout(db: Database, order: PayoutOrder) {
  const { id, accountId, wallet, amountPico, createdAt } = order;
  const insert = db.insert(payouts).values({ ...order, status: accountId === null ? "queued" : "funding" });
  if (accountId === null) return [insert] as const;
  return [
    insert,
    addPosting(db, { id, accountId, kind: "withdrawal", wallet, targetPico: -amountPico, createdAt }),
  ] as const;
}

export async function findPayout(db: Database, id: string): Promise<PayoutRow | null> {
  const [row] = await db.select().from(payouts).where(eq(payouts.id, id));
  return row ?? null;
}

export function openPayouts(db: Database, scope: string, after: string, limit: number): Promise<PayoutRow[]> {
  return db
    .select()
    .from(payouts)
    .where(
      and(
        inArray(payouts.status, ["funding", "queued", "sent"]),
        eq(payouts.scope, scope),
        gt(payouts.id, after),
      ),
    )
    .orderBy(payouts.id)
    .limit(limit);
}

interface PayoutQuery {
  accountId?: string;
  status?: Status;
  cursor: string;
  limit: number;
}

/** Newest first. */
export function listPayouts(
  db: Database,
  { accountId, status, cursor, limit }: PayoutQuery,
): Promise<PayoutRow[]> {
  const { id, createdAt } = payouts;
  const isOlder = sql`(${createdAt}, ${id}) < (select created_at, id from payouts where id = ${cursor})`;
  return db
    .select()
    .from(payouts)
    .where(
      and(
        accountId ? eq(payouts.accountId, accountId) : undefined,
        status ? eq(payouts.status, status) : undefined,
        cursor ? isOlder : undefined,
      ),
    )
    .orderBy(desc(createdAt), desc(id))
    .limit(limit);
}

/** Queues it if its account has paid for it, and otherwise refuses it. Should the account pay after that, it is given back. */
export async function endFunding(db: Database, id: string): Promise<void> {
  const isPaidFor = sql`(select posted_pico = target_pico from ${postings} where id = ${id})`;
  await db.batch([
    db
      .update(payouts)
      .set({ status: sql`case when ${isPaidFor} then 'queued' else 'refused' end` })
      .where(isIn(id, "funding")),
    retarget(db, id, 0n, standsAt(id, "refused")),
  ]);
}

export async function noteProgress(db: Database, id: string, change: Partial<PayoutRow>): Promise<void> {
  await db
    .update(payouts)
    .set(change)
    .where(isIn(id, "queued", "sent"));
}

/** What was not paid goes back to its account. */
function ending(
  db: Database,
  payout: PayoutRow,
  status: "paid" | "failed" | "cancelled",
  now: number,
  onlyIf?: SQL,
) {
  const { id, accountId, amountPico } = payout;
  const data = { payout_id: id, status, amount_usd: formatUsd(amountPico) };
  const notice = draft("payout", { cause: [id], at: now }, data);
  return [
    db
      .update(payouts)
      .set({ status, delay: null })
      .where(and(isIn(id, "queued", "sent"), onlyIf)),
    retarget(db, id, 0n, standsAt(id, "failed", "cancelled")),
    ...(accountId ? raiseNotices(db, accountId, [notice], standsAt(id, status)) : []),
  ] as const;
}

export async function endPayout(
  db: Database,
  payout: PayoutRow,
  status: "paid" | "failed",
  now: number,
): Promise<void> {
  await db.batch(ending(db, payout, status, now));
}

/** Does nothing if a transaction that has landed, or still can, has been signed for it. */
export async function cancelPayout(db: Database, payout: PayoutRow, event: AuditEvent): Promise<void> {
  const { id } = payout;
  const hasLanded = sql`exists (select from ${transfers}
    where direction = 'out' and transfers.tx_hash = transactions.hash and transfers.status <> 'orphaned')`;
  const cannotLand = sql`(select status in ('void', 'displaced') and not ${hasLanded} from ${transactions} where id = ${id})`;
  await db.batch([
    voidTransaction(db, id, event.at),
    ...ending(db, payout, "cancelled", event.at, cannotLand),
    appendAudit(db, OPERATOR_CHAIN, [event], standsAt(id, "cancelled")),
  ]);
}

/** Does nothing if the id has been ordered before. */
export async function orderWithdrawal(
  db: Database,
  order: PayoutOrder & { accountId: string },
  actor: Actor,
): Promise<void> {
  const { id, accountId, wallet, amountPico, createdAt: at } = order;
  const details = { wallet, amount_pico: String(amountPico) };
  const event = { at, actor, action: "withdrawal.requested", subject: id, details } as const;
  await unlessTaken(db.batch([...addPayout(db, order), appendAudit(db, accountId, [event])]));
}
