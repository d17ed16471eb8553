import { and, desc, eq, getTableColumns, gt, isNull, lt, type SQL, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { BillingDelay } from "../../core/settlement/billing.ts";
import { type PayeeKind, PERIODS, payeeId, startOf, type Terms } from "../../core/settlement/terms.ts";
import { isoTime } from "../../core/time.ts";
import { type Database, unlessOvertaken } from "../client.ts";
import { offers, providers } from "../schema/catalogue.ts";
import { payouts } from "../schema/payouts.ts";
import { invoices, payees } from "../schema/settlement.ts";
import { appendAudit } from "./audit.ts";
import { addPayout, type PayoutOrder } from "./payouts.ts";
import { spareFunds } from "./spare-funds.ts";

export const INVOICE_STATUSES = ["open", "paid", "void"] as const;
type InvoiceStatus = (typeof INVOICE_STATUSES)[number];

/** One that has a payout follows it, so no second record can disagree. */
const STATUS = sql<InvoiceStatus>`case
  when invoices.paid_at is not null or payouts.status = 'paid' then 'paid'
  when payouts.status in ('failed', 'cancelled') then 'void' else 'open' end`;

/** One statement, so that a payee's amounts agree with each other and with its revision. */
function standings(db: Database, now: number, where: SQL) {
  const starts = PERIODS.map(
    (period) => sql`when ${period} then ${isoTime(startOf(period, now))}::timestamptz`,
  );
  const isRunning = sql`hour >= case payees.period ${sql.join(starts, sql` `)} end`;
  const running = sql`coalesce(case payees.kind
    when 'provider' then (select sum(owed_pico) from hourly_totals where provider = payees.name and ${isRunning})
    else (select sum(royalty_pico) from hourly_totals where model = payees.name and ${isRunning}) end, 0)`;
  const invoiced = (which: SQL) => sql`coalesce(sum(invoices.amount_pico) filter (where ${which}), 0)`;
  return db
    .select({
      ...getTableColumns(payees),
      runningPico: running.mapWith(BigInt),
      billedPico: invoiced(sql`${STATUS} <> 'void'`).mapWith(BigInt),
      paidPico: invoiced(sql`${STATUS} = 'paid'`).mapWith(BigInt),
      billedUntil: sql`max(invoices.until) filter (where ${STATUS} <> 'void')`.mapWith(invoices.until),
      hasOpenPayout: sql<boolean>`count(payouts.id) filter (where ${STATUS} = 'open') > 0`,
    })
    .from(payees)
    .leftJoin(invoices, eq(invoices.payeeId, payees.id))
    .leftJoin(payouts, eq(payouts.id, invoices.payoutId))
    .where(where)
    .groupBy(payees.id)
    .orderBy(payees.id);
}

export type Payee = Awaited<ReturnType<typeof standings>>[number];

export function listPayees(db: Database, now: number, after: string, limit: number): Promise<Payee[]> {
  return standings(db, now, gt(payees.id, after)).limit(limit);
}

export async function findPayee(db: Database, now: number, id: string): Promise<Payee | null> {
  const [payee] = await standings(db, now, eq(payees.id, id));
  return payee ?? null;
}

export async function isInCatalogue(db: Database, kind: PayeeKind, name: string): Promise<boolean> {
  const count =
    kind === "provider"
      ? db.$count(providers, eq(providers.id, name))
      : db.$count(offers, eq(offers.model, name));
  return (await count) > 0;
}

const NEXT_REVISION = sql`${payees.revision} + 1`;

/** Statements to follow a change of terms, whose row lock puts the shares in the order of the changes. */
function recordTerms(db: Database, id: string, event: AuditEvent) {
  return [
    db.execute(sql`insert into payee_shares (payee_id, revision, share_bps, since)
      select id, revision, share_bps, ${isoTime(event.at)} from payees where id = ${id}`),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ] as const;
}

export async function saveTerms(
  db: Database,
  kind: PayeeKind,
  name: string,
  terms: Terms,
  event: AuditEvent,
): Promise<void> {
  const id = payeeId(kind, name);
  await db.batch([
    db
      .insert(payees)
      .values({ id, kind, name, ...terms })
      .onConflictDoUpdate({ target: payees.id, set: { ...terms, delay: null, revision: NEXT_REVISION } }),
    ...recordTerms(db, id, event),
  ]);
}

export async function endShare(db: Database, id: string, event: AuditEvent): Promise<void> {
  await db.batch([
    db.update(payees).set({ shareBps: 0, revision: NEXT_REVISION }).where(eq(payees.id, id)),
    ...recordTerms(db, id, event),
  ]);
}

export async function noteDelay(
  db: Database,
  { id, revision }: Payee,
  delay: BillingDelay | null,
): Promise<void> {
  await db
    .update(payees)
    .set({ delay })
    .where(and(eq(payees.id, id), eq(payees.revision, revision)));
}

type NewInvoice = Pick<typeof invoices.$inferSelect, "id" | "amountPico" | "until" | "createdAt">;

/**
 * False if the payee has been billed, or its terms changed, since it was read, or if the treasury can no longer
 * spare the payout. Runs take turns, so that two cannot count on the same funds.
 */
export function addInvoice(
  db: Database,
  payee: Payee,
  invoice: NewInvoice,
  payout: PayoutOrder | null,
): Promise<boolean> {
  const isCovered = payout ? sql`${spareFunds(payout.scope)} >= ${String(payout.amountPico)}` : undefined;
  const revision = sql`case when ${and(eq(payees.revision, payee.revision), isCovered)} then ${NEXT_REVISION} end`;
  return unlessOvertaken(
    db.batch([
      db.execute(sql`select pg_advisory_xact_lock(hashtext('invoices'))`),
      db.update(payees).set({ revision, delay: null }).where(eq(payees.id, payee.id)),
      db.insert(invoices).values({ ...invoice, payeeId: payee.id, payoutId: payout?.id }),
      ...(payout ? addPayout(db, payout) : []),
    ]),
  );
}

function invoicesWhere(db: Database, where: SQL | undefined) {
  const { kind, name } = payees;
  const { wallet, delay, txHash } = payouts;
  return db
    .select({ ...getTableColumns(invoices), status: STATUS, kind, name, wallet, delay, txHash })
    .from(invoices)
    .innerJoin(payees, eq(payees.id, invoices.payeeId))
    .leftJoin(payouts, eq(payouts.id, invoices.payoutId))
    .where(where);
}

export type Invoice = Awaited<ReturnType<typeof invoicesWhere>>[number];

interface InvoiceQuery {
  payee?: string;
  status?: InvoiceStatus;
  cursor: string;
  limit: number;
}

/** Newest first. */
export function listInvoices(
  db: Database,
  { payee, status, cursor, limit }: InvoiceQuery,
): Promise<Invoice[]> {
  const where = and(
    payee ? eq(invoices.payeeId, payee) : undefined,
    status ? eq(STATUS, status) : undefined,
    cursor ? lt(invoices.id, cursor) : undefined,
  );
  return invoicesWhere(db, where).orderBy(desc(invoices.id)).limit(limit);
}

export async function findInvoice(db: Database, id: string): Promise<Invoice | null> {
  const [invoice] = await invoicesWhere(db, eq(invoices.id, id));
  return invoice ?? null;
}

/** The first mark stands. */
export async function markPaid(
  db: Database,
  id: string,
  reference: string,
  event: AuditEvent,
): Promise<void> {
  const [isFirst, isThis] = [isNull(invoices.paidAt), eq(invoices.id, id)];
  await db.batch([
    db.select({ id: invoices.id }).from(invoices).where(isThis).for("update"),
    appendAudit(
      db,
      OPERATOR_CHAIN,
      [event],
      sql`exists (select from ${invoices} where ${and(isThis, isFirst)})`,
    ),
    db.update(invoices).set({ reference, paidAt: event.at }).where(and(isThis, isFirst)),
  ]);
}
