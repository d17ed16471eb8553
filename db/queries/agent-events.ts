import { and, desc, eq, inArray, lt, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { Entry } from "../../core/account/journal.ts";
import { type AgentAction, agentEventOf, chainOf } from "../../core/agent-record/events.ts";
import { AGENT_CHAIN_PREFIX } from "../../core/audit/events.ts";
import { groupBy } from "../../core/group.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { agentEvents, profiles } from "../schema/agent-record.ts";
import { generations } from "../schema/calls.ts";
import { apiKeys } from "../schema/keys.ts";
import { toAppend } from "./audit.ts";

// The planner uses a partial index only if its condition is in the query's text.
export const IS_NOTABLE = sql`${agentEvents.action} <> 'call.allowed'`;
export const IS_OF_ACTION = sql`${agentEvents.action} like 'action.%'`;

export const chainOfColumn = (line: SQLWrapper) => sql`(${AGENT_CHAIN_PREFIX}::text || ${line})`;

/** The events of a chain from a time on. Time never goes back in a chain, so it needs no index of its own. */
export function isInChainSince(chain: SQLWrapper | string, since: number): SQL {
  const first = sql`(select agent_events_seq_at(${chain}, ${isoTime(since)}))`;
  return sql`${agentEvents.chain} = ${chain} and ${agentEvents.seq} >= ${first}`;
}

/** The calls of every key that an agent has had, and of their sessions. */
export function isCallOf(accountId: string, line: SQLWrapper | string): SQL {
  const keys = sql`select ${line}::text union all select keys.hash from ${apiKeys} as keys where keys.line = ${line}`;
  return sql`${generations.accountId} = ${accountId} and ${generations.keyHash} in (${keys})`;
}

/** For the start of a batch whose work grows with an account's history. */
export function timeLimit(db: Database) {
  return db.execute(sql`set local statement_timeout = '15s'`);
}

/** Statements for a shipment's transaction. A chain passes over the journal's entries that it already has. */
export function shipAgentRecord(db: Database, entries: Entry[]): BatchItem<"pg">[] {
  const byLine = groupBy(
    entries.flatMap((entry) => agentEventOf(entry) ?? []),
    ({ line }) => line,
  );
  // In the order in which the purge locks them.
  const chains = [...byLine.keys()]
    .sort()
    .map((line) => ({ name: chainOf(line), events: byLine.get(line)?.map(toAppend) }));
  // What it passes over comes first, so an entry is as far from the head as its event is from the last.
  const append = () =>
    db.execute(sql`insert into ${agentEvents}
      select chain, seq, at, actor, action, subject, details, hash, (events -> from_end ->> 'journal_seq')::bigint
      from jsonb_to_recordset(${JSON.stringify(chains)}::jsonb) as given(name text, events jsonb),
        lateral (select *, (seq - max(seq) over () - 1)::int as from_end from chain_extend(name, events)) as entry`);
  const gone = entries.flatMap(({ change }) => (change.type === "agent_deleted" ? change.agent.line : []));
  const withdraw = () => db.delete(profiles).where(inArray(profiles.line, gone));
  return [...(chains.length > 0 ? [append()] : []), ...(gone.length > 0 ? [withdraw()] : [])];
}

interface ActivityQuery {
  accountId: string;
  line: string;
  actions?: readonly AgentAction[];
  beforeSeq?: number;
  limit: number;
}

export type ActivityRow = Awaited<ReturnType<typeof listAgentActivity>>[number];

const MAX_LINKED_DECISIONS = 20;

/** Newest first, each with the call that it let through or the outcome of the action that it allowed. */
export function listAgentActivity(
  db: Database,
  { accountId, line, actions, beforeSeq, limit }: ActivityQuery,
) {
  const { chain, seq, action, subject } = agentEvents;
  const { id, model, provider, costPico, complete, receipt, decisionTag, createdAt } = generations;
  const ofActions = sql`from ${agentEvents} as other where other.chain = ${chain} and other.action like 'action.%'`;
  return db
    .select({
      event: agentEvents,
      call: { id, model, provider, costPico, complete, receipt, decisionTag, createdAt },
      outcome: sql<
        (typeof agentEvents.$inferSelect)["details"] | null
      >`case when ${action} = 'action.allowed' then (
        select other.details ${ofActions} and other.subject = ${subject} and other.action = 'action.reported' limit 1) end`,
      decisionIds: sql<string[]>`to_jsonb(array(
        select other.subject ${ofActions} and other.details ->> 'digest' = ${decisionTag}
        order by other.subject desc limit ${MAX_LINKED_DECISIONS}))`,
    })
    .from(agentEvents)
    .leftJoin(
      generations,
      and(eq(action, "call.allowed"), eq(id, subject), eq(generations.accountId, accountId)),
    )
    .where(
      and(
        eq(chain, chainOf(line)),
        beforeSeq === undefined ? undefined : lt(seq, beforeSeq),
        actions && inArray(action, [...actions]),
        actions && !actions.includes("call.allowed") ? IS_NOTABLE : undefined,
      ),
    )
    .orderBy(desc(seq))
    .limit(limit);
}
