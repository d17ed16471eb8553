import { and, eq, gte, lt, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { courierFeedback as feedback } from "../schema/courier.ts";
import { appendAudit } from "./audit.ts";

export type Vote = Omit<typeof feedback.$inferSelect, "firstAt">;

const KEY = ["connection", "channel", "threadTs", "turnId", "userId"] as const;

export async function findVerdict(db: Database, vote: Vote): Promise<Vote["verdict"] | null> {
  const isSame = and(...KEY.map((name) => eq(feedback[name], vote[name])));
  const [row] = await db.select({ verdict: feedback.verdict }).from(feedback).where(isSame);
  return row?.verdict ?? null;
}

/** A later vote replaces the verdict, and stays under the names that the first had. */
export function castVote(db: Database, vote: Vote) {
  const { verdict, votedAt } = vote;
  return db
    .insert(feedback)
    .values({ ...vote, firstAt: votedAt })
    .onConflictDoUpdate({ target: KEY.map((name) => feedback[name]), set: { verdict, votedAt } });
}

export async function eraseVotes(db: Database, userId: string, event: AuditEvent): Promise<number> {
  const [erased] = await db.batch([
    db.delete(feedback).where(eq(feedback.userId, userId)).returning({ kind: feedback.kind }),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
  return erased.length;
}

export type Rating = {
  kind: Vote["kind"];
  binding: string;
  agent: string;
  alert_name: string;
  rated: number;
  useful: number;
  votes: number;
};

/** An investigation is its whole thread, and an answer one message. Either is useful if most of its votes say so. */
export async function readRatings(db: Database, only: { binding?: string; from?: number; to?: number }) {
  const isWanted = and(
    sql`true`,
    only.binding === undefined ? undefined : eq(feedback.binding, only.binding),
    only.from === undefined ? undefined : gte(feedback.firstAt, only.from),
    only.to === undefined ? undefined : lt(feedback.firstAt, only.to),
  );
  const { rows } = await db.execute<Rating>(sql`
    with rated as (
      select kind, min(binding) as binding, min(agent) as agent, min(alert_name) as alert_name,
        count(*) as votes, count(*) filter (where verdict = 'useful') as useful
      from ${feedback} where ${isWanted}
      group by kind, connection, channel, thread_ts, case when kind = 'answer' then turn_id end
    )
    select kind, binding, agent, alert_name, count(*)::int as rated,
      (count(*) filter (where useful * 2 > votes))::int as useful, sum(votes)::int as votes
    from rated group by kind, binding, agent, alert_name order by rated desc, kind, binding, agent, alert_name`);
  return rows;
}
