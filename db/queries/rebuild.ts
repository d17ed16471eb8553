import { and, eq, gte, inArray, isNull, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { type Book, emptyBook } from "../../core/account/book.ts";
import { NO_SPEND, type Period, periodStart, type Spend } from "../../core/account/spend.ts";
import { type KeySettings, lineOf } from "../../core/keys/settings.ts";
import { sumPico } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { accounts, ledger } from "../schema/accounts.ts";
import { apiKeys } from "../schema/keys.ts";
import { projectBudgets } from "../schema/projects.ts";
import { teamInvites, teamMembers, teams } from "../schema/teams.ts";
import { LINE, rebuildAgents, selectAgents } from "./agents.ts";

const CHARGED = sql`-${ledger.amountPico}`;
const LIVE_SESSION = sql`case when ${apiKeys.parent} is not null and ${apiKeys.deletedAt} is null then ${apiKeys.hash} end`;

/** An account's book as of the last shipped entry, without holds. Null if there is no such account. */
export async function rebuildBook(db: Database, accountId: string, now: number): Promise<Book | null> {
  const live = (table: { accountId: SQLWrapper; deletedAt: SQLWrapper }) =>
    and(eq(table.accountId, accountId), isNull(table.deletedAt));
  const spendBy = (owner: SQLWrapper, amount: SQL, since = 0) =>
    sumSpend(db, accountId, { owner, amount, since }, now);
  const [[account], keys, teamRows, members, invites, budgets, movements, ...rest] = await db.batch([
    db.select().from(accounts).where(eq(accounts.id, accountId)),
    db.select().from(apiKeys).where(live(apiKeys)),
    db.select().from(teams).where(live(teams)),
    db.select().from(teamMembers).where(live(teamMembers)),
    db.select().from(teamInvites).where(live(teamInvites)),
    db.select().from(projectBudgets).where(live(projectBudgets)),
    db
      .select()
      .from(ledger)
      .where(and(eq(ledger.accountId, accountId), inArray(ledger.kind, ["credit", "adjustment"]))),
    spendBy(LINE, CHARGED),
    spendBy(LINE, sql`${ledger.byokPico}`),
    spendBy(apiKeys.teamId, CHARGED),
    spendBy(ledger.project, CHARGED, periodStart("monthly", now)),
    spendBy(LIVE_SESSION, CHARGED),
    ...selectAgents(db, accountId, now),
  ]);
  if (!account) return null;
  const [lineSums, byokSums, teamSums, projectSums, sessionSums, ...agentRows] = rest;

  const byOwner = (rows: typeof lineSums) =>
    new Map<string, Spend>(rows.map(({ owner, ...spend }) => [owner, { ...spend, lastAt: now }]));
  const [ofLine, byokOfLine, ofSession] = [byOwner(lineSums), byOwner(byokSums), byOwner(sessionSums)];
  const [ofTeam, ofProject] = [byOwner(teamSums), byOwner(projectSums)];
  const book: Book = {
    ...emptyBook(accountId),
    seq: account.journalSeq,
    clock: now,
    balancePico: account.balancePico,
    spentPico: sumPico(lineSums.map((row) => row.totalPico)),
    settingsVersion: account.settingsVersion,
    members: new Map(members.map((row) => [row.id, withoutMarks(row)])),
    invites: new Map(invites.map((row) => [row.id, withoutMarks(row)])),
  };
  for (const settings of keys.map(settingsOf)) {
    // The newest key of a line has the spending of them all.
    const line = settings.replacedBy || settings.parent ? "" : lineOf(settings);
    const spent = {
      spend: ofLine.get(line) ?? ofSession.get(settings.hash) ?? NO_SPEND,
      byokSpend: byokOfLine.get(line),
    };
    book.keys.set(settings.hash, { settings, heldPico: 0n, recent: [], ...spent });
  }
  for (const row of teamRows)
    book.teams.set(row.id, {
      settings: withoutMarks(row),
      heldPico: 0n,
      spend: ofTeam.get(row.id) ?? NO_SPEND,
    });
  const budgetOf = new Map(budgets.map(({ name, budgetPico }) => [name, budgetPico]));
  for (const name of [...budgetOf.keys(), ...ofProject.keys()]) {
    const spend = ofProject.get(name) ?? NO_SPEND;
    book.projects.set(name, { name, budgetPico: budgetOf.get(name) ?? null, heldPico: 0n, spend });
  }
  for (const { kind, reference, amountPico } of movements) {
    if ((kind === "credit" || kind === "adjustment") && reference !== null)
      book.movements.set(reference, { kind, reference, amountPico });
  }
  return { ...book, ...rebuildAgents(book.keys, agentRows, now) };
}

function withoutMarks<Row extends { accountId: string; seq: number; deletedAt: number | null }>(row: Row) {
  const { accountId: _account, seq: _seq, deletedAt: _deleted, ...rest } = row;
  return rest;
}

function settingsOf(row: typeof apiKeys.$inferSelect): KeySettings {
  const {
    topUpBelowPico: belowPico,
    topUpAddPico: addPico,
    topUpWeeklyMaxPico: weeklyMaxPico,
    ...key
  } = withoutMarks(row);
  const hasRule = belowPico !== null && addPico !== null && weeklyMaxPico !== null;
  // Only a deleted key loses its name.
  return { ...key, name: key.name ?? "", topUp: hasRule ? { belowPico, addPico, weeklyMaxPico } : null };
}

interface Summing {
  owner: SQLWrapper;
  amount: SQL;
  since: number;
}

/** Sums an amount over each owner's charges and purchases that have one: in all, and in the present periods. */
function sumSpend(db: Database, accountId: string, { owner, amount, since }: Summing, now: number) {
  const within = (period: Period) => {
    const start = isoTime(periodStart(period, now));
    return sql`coalesce(sum(${amount}) filter (where ${ledger.createdAt} >= ${start}), 0)`.mapWith(BigInt);
  };
  return db
    .select({
      owner: sql<string>`${owner}`,
      totalPico: sql`sum(${amount})`.mapWith(BigInt),
      dailyPico: within("daily"),
      weeklyPico: within("weekly"),
      monthlyPico: within("monthly"),
    })
    .from(ledger)
    .leftJoin(apiKeys, eq(apiKeys.hash, ledger.keyHash))
    .where(
      and(
        eq(ledger.accountId, accountId),
        inArray(ledger.kind, ["charge", "purchase"]),
        gte(ledger.createdAt, since),
        sql`${amount} is not null and ${owner} is not null`,
      ),
    )
    .groupBy(sql`1`);
}
