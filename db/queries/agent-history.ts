import { and, desc, eq, gte, lt, lte, sql } from "drizzle-orm";
import { chainOf } from "../../core/agent-record/events.ts";
import { type EndedCall, MAX_REPLAYED_CHARS, MAX_REPLAYED_ROWS } from "../../core/agent-record/history.ts";
import { newTally, type Tally } from "../../core/agents/tally.ts";
import type { Database } from "../client.ts";
import { ledger } from "../schema/accounts.ts";
import { agentEvents } from "../schema/agent-record.ts";
import { agents } from "../schema/agents.ts";
import { generations } from "../schema/calls.ts";
import { restoredActions, selectActions } from "./agent-actions.ts";
import { isCallOf, isInChainSince, timeLimit } from "./agent-events.ts";
import { LINE, selectSpending, spendingOf } from "./agents.ts";

function selectEvents(db: Database, line: string, since: number) {
  const { seq, journalSeq, at, actor, action, subject, details } = agentEvents;
  const chars = sql<number>`(sum(length(${details}::text) + 200) over (order by ${seq} desc rows unbounded preceding))::int`;
  const newest = db
    .select({ seq, journalSeq, at, actor, action, subject, details, chars: chars.as("chars") })
    .from(agentEvents)
    .where(isInChainSince(chainOf(line), since))
    .orderBy(desc(seq))
    .limit(MAX_REPLAYED_ROWS + 1)
    .as("newest");
  // One row past the limit shows that there was more.
  const before = sql`${newest.chars} - length(${newest.details}::text) - 200`;
  return db.select().from(newest).where(lte(before, MAX_REPLAYED_CHARS)).orderBy(newest.seq);
}

function selectCalls(db: Database, accountId: string, line: string, since: number) {
  const { id, model, lane, completionTokens, createdAt, durationMs, receipt } = generations;
  const { costPico, byokId, providerCostPico } = generations;
  return db
    .select({
      id,
      model,
      lane,
      outputTokens: completionTokens,
      endedAt: createdAt,
      durationMs,
      costPico: sql`case when ${receipt} is not null then
        ${costPico} + case when ${byokId} is null then 0 else ${providerCostPico} end end`.mapWith(BigInt),
      journalSeq: sql`(select charge.seq from ${ledger} as charge
        where charge.generation_id = generations.id)`.mapWith(Number),
    })
    .from(generations)
    .where(and(isCallOf(accountId, line), gte(createdAt, since)))
    .orderBy(desc(createdAt))
    .limit(MAX_REPLAYED_ROWS + 1);
}

/** An agent's newest events and calls. They are whole from `from` on, which is `since` unless there were too many. */
export async function readHistory(db: Database, accountId: string, line: string, since: number) {
  const [, events, rows] = await db.batch([
    timeLimit(db),
    selectEvents(db, line, since),
    selectCalls(db, accountId, line, since),
  ]);
  const [oldest] = events;
  const isCut = oldest && (events.length > MAX_REPLAYED_ROWS || oldest.chars > MAX_REPLAYED_CHARS);
  const from = Math.max(since, isCut ? oldest.at + 1 : 0, (rows[MAX_REPLAYED_ROWS]?.endedAt ?? 0) + 1);
  const calls = rows.map(
    ({ durationMs, ...call }): EndedCall => ({ ...call, startedAt: call.endedAt - durationMs }),
  );
  return { from, events, calls };
}

/** An agent's spending and actions as they stood just before a time. */
export async function tallyBefore(db: Database, accountId: string, line: string, at: number): Promise<Tally> {
  const [, spent, ...actions] = await db.batch([
    timeLimit(db),
    selectSpending(db, accountId, and(eq(LINE, line), lt(ledger.createdAt, at)), at),
    ...selectActions(db, eq(agents.line, line), at - 1),
  ]);
  return { ...newTally(spendingOf(spent), at), ...restoredActions(actions)(line) };
}
