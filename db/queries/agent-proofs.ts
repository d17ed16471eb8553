import { and, desc, eq, gt, gte, inArray, isNotNull, lt, sql } from "drizzle-orm";
import { type AgentAction, chainOf, RECORD_MS } from "../../core/agent-record/events.ts";
import { MAX_COUNTED_CALLS, MAX_TRACKED_RECEIPTS } from "../../core/agent-record/proofs.ts";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { agentEvents, trackRecords } from "../schema/agent-record.ts";
import { generations } from "../schema/calls.ts";
import { IS_NOTABLE, isCallOf, timeLimit } from "./agent-events.ts";
import { appendAudit } from "./audit.ts";

export type TrackRecordRow = typeof trackRecords.$inferSelect;

const isServed = (accountId: string, line: string, since: number) =>
  and(isCallOf(accountId, line), isNotNull(generations.receipt), gte(generations.createdAt, since));

/** What a certificate is judged by. A time is null if the record has no such event. */
export async function readMilestones(db: Database, accountId: string, line: string, now: number) {
  const { chain, seq, at, action } = agentEvents;
  const last = (...actions: AgentAction[]) =>
    db
      .select({ seq, at, action })
      .from(agentEvents)
      .where(and(eq(chain, chainOf(line)), IS_NOTABLE, inArray(action, actions)))
      .orderBy(desc(seq))
      .limit(1);
  const removal = last("agent.rulebook_removed").as("removal");
  // Its saving may have been purged, but a ruling shows as well that there was a rulebook.
  const firstRuled = db
    .select({ at })
    .from(agentEvents)
    .where(
      and(
        eq(chain, chainOf(line)),
        gt(seq, sql`coalesce((select seq from ${removal}), 0)`),
        inArray(action, ["agent.rulebook_saved", "call.allowed", "action.allowed"]),
      ),
    )
    .orderBy(seq)
    .limit(1);
  const served = db
    .select({ at: generations.createdAt })
    .from(generations)
    .where(isServed(accountId, line, now - RECORD_MS))
    .limit(MAX_COUNTED_CALLS)
    .as("served");
  const counts = {
    calls: sql`count(*)`.mapWith(Number),
    days: sql`count(distinct (${served.at} at time zone 'UTC')::date)`.mapWith(Number),
  };
  const [, [work], [ruled], [denial], [stop]] = await db.batch([
    timeLimit(db),
    db.select(counts).from(served),
    firstRuled,
    last("call.denied", "action.denied"),
    last("agent.stopped", "agent.resumed"),
  ]);
  return {
    calls: work?.calls ?? 0,
    activeDays: work?.days ?? 0,
    ruledAt: ruled?.at ?? null,
    deniedAt: denial?.at ?? null,
    // A timed stop ends a little before the alarm that records its end.
    stoppedAt: stop?.action === "agent.stopped" ? now : (stop?.at ?? null),
  };
}

/** The newest receipts of a period, in sum. `leaves` is their hashes in hex, oldest first, with `wanted` at `index`. */
export async function readLeaves(
  db: Database,
  of: { accountId: string; line: string; from: number; to: number },
  wanted = "",
) {
  const { id, createdAt, receipt, costPico, complete } = generations;
  const isOfPeriod = and(isServed(of.accountId, of.line, of.from), lt(createdAt, of.to));
  type Row = Record<"leaves" | "cost_pico" | "wanted", string | null> &
    Record<"found" | "incomplete", number> & { age: number | null };
  const [, { rows }] = await db.batch([
    timeLimit(db),
    db.execute<Row>(sql`
      select count(*)::int as found, (count(*) filter (where is_in and not complete))::int as incomplete,
        (sum(cost_pico) filter (where is_in))::text as cost_pico,
        string_agg(encode(sha256('\\x00'::bytea || convert_to(receipt, 'UTF8')), 'hex'), '' order by age desc)
          filter (where is_in) as leaves,
        (min(age) filter (where is_in and id = ${wanted}))::int as age,
        min(receipt) filter (where is_in and id = ${wanted}) as wanted
      from (
        select ${id}, ${receipt}, ${costPico}, ${complete}, row_number() over newest as age,
          row_number() over newest <= ${MAX_TRACKED_RECEIPTS} as is_in
        from ${generations} where ${isOfPeriod} window newest as (order by ${createdAt} desc, ${id} desc)
        order by ${createdAt} desc, ${id} desc limit ${MAX_TRACKED_RECEIPTS + 1}) as receipts`),
  ]);
  const [{ found = 0, incomplete = 0, cost_pico, leaves, age, wanted: text } = {}] = rows;
  const size = Math.min(found, MAX_TRACKED_RECEIPTS);
  return {
    size,
    isTruncated: found > size,
    incomplete,
    costPico: BigInt(cost_pico ?? 0),
    leaves: leaves ?? "",
    wanted: age && text ? { index: size - age, receipt: text } : null,
  };
}

export function saveTrackRecord(db: Database, accountId: string, row: TrackRecordRow, event: AuditEvent) {
  return db.batch([db.insert(trackRecords).values(row), appendAudit(db, accountId, [event])]);
}

/** Those that have not expired, newest first. */
export function listTrackRecords(
  db: Database,
  { line, id, beforeId, limit }: { line: string; id?: string; beforeId?: string; limit: number },
  now: number,
): Promise<TrackRecordRow[]> {
  return db
    .select()
    .from(trackRecords)
    .where(
      and(
        eq(trackRecords.line, line),
        gt(trackRecords.expiresAt, now),
        id === undefined ? undefined : eq(trackRecords.id, id),
        beforeId ? lt(trackRecords.id, beforeId) : undefined,
      ),
    )
    .orderBy(desc(trackRecords.id))
    .limit(limit);
}
