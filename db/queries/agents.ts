import { and, desc, eq, gt, inArray, isNotNull, isNull, lt, lte, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { Book } from "../../core/account/book.ts";
import type { Entry } from "../../core/account/journal.ts";
import type { Agent, Playbook } from "../../core/agents/agent.ts";
import type { Mark } from "../../core/agents/rulebooks.ts";
import { addSpending, NO_SPENDING, newTally, type Spending } from "../../core/agents/tally.ts";
import { WINDOWS } from "../../core/agents/windows.ts";
import { groupBy } from "../../core/group.ts";
import { lineOf } from "../../core/keys/settings.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { ledger } from "../schema/accounts.ts";
import { agents, playbooks, rulebookVersions } from "../schema/agents.ts";
import { apiKeys } from "../schema/keys.ts";
import { type ActionRows, restoredActions, selectActions } from "./agent-actions.ts";

export type VersionRow = typeof rulebookVersions.$inferSelect;

export function agentColumns({ rules, keyHash: _newest, ...agent }: Agent) {
  return { ...agent, rulebook: rules?.rulebook ?? null, sha256: rules?.sha256 ?? null };
}

export function playbookColumns({ rules, ...playbook }: Playbook) {
  return { ...playbook, ...rules };
}

function versionOf(accountId: string, { seq, at, change }: Entry): VersionRow[] {
  const saving = { accountId, seq, savedAt: at, orphanedAt: null };
  if (change.type === "playbook_saved" && change.hasNewRules) {
    const { id, rules } = change.playbook;
    return [{ ...saving, ...rules, subject: id, source: "save", savedBy: change.actor }];
  }
  if (change.type !== "agent_rules_saved" || !change.agent.rules) return [];
  const { line, rules } = change.agent;
  return [{ ...saving, ...rules, subject: line, source: change.source, savedBy: change.actor }];
}

export function shipVersions(db: Database, accountId: string, entries: Entry[]): BatchItem<"pg">[] {
  const rows = entries.flatMap((entry) => versionOf(accountId, entry));
  const gone = entries.flatMap(({ change }) => {
    if (change.type === "agent_deleted") return change.agent.line;
    return change.type === "playbook_deleted" ? change.playbook.id : [];
  });
  const save = () => db.insert(rulebookVersions).select(rowsOf(rulebookVersions, rows)).onConflictDoNothing();
  const orphan = () =>
    db
      .update(rulebookVersions)
      .set({ orphanedAt: entries.at(-1)?.at })
      .where(and(eq(rulebookVersions.accountId, accountId), inArray(rulebookVersions.subject, gone)));
  return [...(rows.length > 0 ? [save()] : []), ...(gone.length > 0 ? [orphan()] : [])];
}

export interface VersionQuery {
  accountId: string;
  subject: string;
  beforeSeq?: number;
  sha256?: string;
  limit: number;
}

/** Newest first. */
export function listVersions(db: Database, query: VersionQuery): Promise<VersionRow[]> {
  const { accountId, subject, beforeSeq, sha256, limit } = query;
  return db
    .select()
    .from(rulebookVersions)
    .where(
      and(
        eq(rulebookVersions.accountId, accountId),
        eq(rulebookVersions.subject, subject),
        beforeSeq === undefined ? undefined : lt(rulebookVersions.seq, beforeSeq),
        sha256 === undefined ? undefined : eq(rulebookVersions.sha256, sha256),
      ),
    )
    .orderBy(desc(rulebookVersions.seq))
    .limit(limit);
}

export const LINE = sql<string>`coalesce(${apiKeys.line}, ${ledger.keyHash})`;

/** The week's spending of some lines, by the finest grain that any window has for its age. Oldest first. */
export function selectSpending(db: Database, accountId: string, which: SQL | undefined, now: number) {
  const ms = sql`floor(extract(epoch from ${ledger.createdAt}) * 1000)`;
  const { hour, day, week } = WINDOWS;
  const isWithin = ({ lengthMs }: typeof week) => gt(ledger.createdAt, now - lengthMs - week.grainMs);
  const grainMs = sql`case when ${isWithin(hour)} then ${hour.grainMs}::int
    when ${isWithin(day)} then ${day.grainMs}::int else ${week.grainMs}::int end`;
  return db
    .select({
      line: LINE,
      grain: sql`floor(${ms} / ${grainMs}) * ${grainMs}`,
      at: sql`max(${ms})`.mapWith(Number),
      sumPico: sql`sum(coalesce(${ledger.byokPico}, 0) - ${ledger.amountPico})`.mapWith(BigInt),
    })
    .from(ledger)
    .leftJoin(apiKeys, eq(apiKeys.hash, ledger.keyHash))
    .where(
      and(
        eq(ledger.accountId, accountId),
        inArray(ledger.kind, ["charge", "purchase"]),
        isWithin(week),
        which,
      ),
    )
    .groupBy(sql`1, 2`)
    .orderBy(sql`3`);
}

type SpendingRows = Awaited<ReturnType<typeof selectSpending>>;

export function spendingOf(rows: SpendingRows = []): Spending {
  return rows.reduce((spending, { at, sumPico }) => addSpending(spending, sumPico, at), NO_SPENDING);
}

/** The journal must have been shipped through the mark. */
export async function spendingAt(db: Database, accountId: string, { line, seq }: Mark, now: number) {
  return spendingOf(await selectSpending(db, accountId, and(eq(LINE, line), lte(ledger.seq, seq)), now));
}

/** Statements for the batch that rebuilds a book. */
export function selectAgents(db: Database, accountId: string, now: number) {
  const isLive = and(eq(agents.accountId, accountId), isNull(agents.deletedAt));
  const ruled = db
    .select({ line: agents.line })
    .from(agents)
    .where(and(isLive, isNotNull(agents.sha256)));
  return [
    db.select().from(agents).where(isLive),
    db
      .select()
      .from(playbooks)
      .where(and(eq(playbooks.accountId, accountId), isNull(playbooks.deletedAt))),
    selectSpending(db, accountId, inArray(LINE, ruled), now),
    ...selectActions(db, and(isLive, isNotNull(agents.sha256)), now),
  ] as const;
}

type AgentRows = [
  (typeof agents.$inferSelect)[],
  (typeof playbooks.$inferSelect)[],
  SpendingRows,
  ...ActionRows,
];

export function rebuildAgents(keys: Book["keys"], rows: AgentRows, now: number) {
  const [agentRows, playbookRows, spent, ...actions] = rows;
  const actionsOf = restoredActions(actions);
  const heads = [...keys.values()].filter(({ settings }) => !settings.replacedBy && !settings.parent);
  const newest = new Map(heads.map(({ settings }) => [lineOf(settings), settings.hash]));
  const spentBy = groupBy(spent, ({ line }) => line);
  const rebuilt: Pick<Book, "agents" | "tallies" | "playbooks"> = {
    agents: new Map(),
    tallies: new Map(),
    playbooks: new Map(),
  };
  for (const { line, teamId, rulebook, sha256, playbookId, stop, approvers, quietAfterHours } of agentRows) {
    const rules = rulebook && sha256 ? { rulebook, sha256 } : null;
    const keyHash = newest.get(line) ?? line;
    rebuilt.agents.set(line, { line, keyHash, teamId, rules, playbookId, stop, approvers, quietAfterHours });
    if (rules)
      rebuilt.tallies.set(line, { ...newTally(spendingOf(spentBy.get(line)), now), ...actionsOf(line) });
  }
  for (const { id, name, teamId, rulebook, sha256, version, createdAt, updatedAt } of playbookRows)
    rebuilt.playbooks.set(id, {
      id,
      name,
      teamId,
      rules: { rulebook, sha256 },
      version,
      createdAt,
      updatedAt,
    });
  return rebuilt;
}
