import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import { MAX_REPORTABLE_ACTIONS } from "../../core/agents/limits.ts";
import type { Tally } from "../../core/agents/tally.ts";
import { WINDOWS, type Window } from "../../core/agents/windows.ts";
import { groupBy } from "../../core/group.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { agentEvents } from "../schema/agent-record.ts";
import { agents } from "../schema/agents.ts";
import { chainOfColumn, IS_NOTABLE, isInChainSince } from "./agent-events.ts";

// The part of a tally that the guard keeps, as the record has it at some time.

/** Of an account, so that the answer stays small. */
const MAX_RESTORED_ACTIONS = 5000;

/** The actions that were allowed in a window and one grain more, each at its reported amount if it has one. */
function allowedIn(db: Database, { lengthMs, grainMs }: Window, now: number) {
  const { chain, at, actor, action, subject, details } = agentEvents;
  const reportedPico = sql`(select other.details ->> 'amount_pico' from ${agentEvents} as other
    where other.chain = agent_events.chain and other.subject = agent_events.subject and other.action like 'action.%'
      and other.action = 'action.reported' and other.at <= ${isoTime(now)} limit 1)`;
  return db
    .select({
      chain,
      at,
      actor,
      subject,
      isReported: sql`${reportedPico} is not null`.as("is_reported"),
      amountPico: sql`coalesce(${reportedPico}, ${details} ->> 'amount_pico')::numeric`.as("amount_pico"),
    })
    .from(agentEvents)
    .where(
      and(
        isInChainSince(chainOfColumn(agents.line), now - lengthMs - grainMs),
        IS_NOTABLE,
        eq(action, "action.allowed"),
        sql`${at} <= ${isoTime(now)}`,
      ),
    )
    .orderBy(agentEvents.seq)
    .as("allowed");
}

function selectTicks(db: Database, which: SQL | undefined, window: Window, now: number) {
  const allowed = allowedIn(db, window, now);
  const ms = sql`floor(extract(epoch from ${allowed.at}) * 1000)`;
  return db
    .select({
      line: agents.line,
      at: sql`max(${ms})`.mapWith(Number),
      count: sql`count(*)`.mapWith(Number),
      sumPico: sql`sum(${allowed.amountPico})`.mapWith(BigInt),
    })
    .from(agents)
    .crossJoinLateral(allowed)
    .where(which)
    .groupBy(agents.line, sql`floor(${ms} / ${window.grainMs}::int)`)
    .orderBy(sql`2`);
}

/** Statements for a batch. `which` is a condition on `agents`. */
export function selectActions(db: Database, which: SQL | undefined, now: number) {
  const allowed = allowedIn(db, WINDOWS.day, now);
  const unreported = db
    .select({
      line: agents.line,
      id: allowed.subject,
      keyHash: allowed.actor,
      at: allowed.at,
      amountPico: sql`${allowed.amountPico}`.mapWith(BigInt),
    })
    .from(agents)
    .crossJoinLateral(allowed)
    .where(and(which, sql`not ${allowed.isReported}`))
    .orderBy(desc(allowed.at))
    .limit(MAX_RESTORED_ACTIONS);
  return [
    selectTicks(db, which, WINDOWS.hour, now),
    selectTicks(db, which, WINDOWS.day, now),
    unreported,
  ] as const;
}

type Selected = ReturnType<typeof selectActions>;
export type ActionRows = [Awaited<Selected[0]>, Awaited<Selected[1]>, Awaited<Selected[2]>];

/** Gives, for a line, what to put into its new tally. */
export function restoredActions([hours, days, unreported]: ActionRows) {
  const byLine = <Row extends { line: string }>(rows: Row[]) => {
    const groups = groupBy(rows, ({ line }) => line);
    return (line: string) => (groups.get(line) ?? []).map(({ line: _line, ...row }) => row);
  };
  const [hourOf, dayOf, unreportedOf] = [byLine(hours), byLine(days), byLine(unreported)];
  return (line: string): Pick<Tally, "actionsHour" | "actionsDay" | "actions"> => ({
    actionsHour: hourOf(line),
    actionsDay: dayOf(line),
    actions: unreportedOf(line).slice(0, MAX_REPORTABLE_ACTIONS).reverse(),
  });
}
