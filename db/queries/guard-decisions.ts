import { and, desc, eq, isNull, lt, ne, sql } from "drizzle-orm";
import type { Details } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { agentEvents } from "../schema/agent-record.ts";
import { agents } from "../schema/agents.ts";
import { generations } from "../schema/calls.ts";
import { apiKeys } from "../schema/keys.ts";
import { chainOfColumn, IS_OF_ACTION, isCallOf } from "./agent-events.ts";

export const MAX_LINKED_CALLS = 20;

/** Whose decisions a caller may see. Each field that is set narrows it. */
export interface DecisionScope {
  accountId: string;
  teamId?: string;
  line?: string;
  /** A session, which sees only its own decisions and calls. */
  session?: string;
}

export interface DecisionQuery extends DecisionScope {
  id?: string;
  digest?: string;
  beforeId?: string;
  limit: number;
}

interface LinkedCall {
  id: string;
  model: string;
  provider: string;
  at: string;
}

export type DecisionRow = Awaited<ReturnType<typeof listDecisions>>[number];

const given = <Value, Result>(value: Value | undefined, use: (value: Value) => Result) =>
  value === undefined ? undefined : use(value);

/** Newest first: an id begins with its time. */
export function listDecisions(db: Database, query: DecisionQuery) {
  const { accountId, teamId, line, session, id, digest, beforeId, limit } = query;
  const { chain, at, actor, action, subject, details } = agentEvents;
  const ofAgent = db
    .select({ chain, at, actor, action, subject, details })
    .from(agentEvents)
    .where(
      and(
        eq(chain, chainOfColumn(agents.line)),
        IS_OF_ACTION,
        ne(action, "action.reported"),
        given(session, (hash) => eq(actor, hash)),
        given(id, (wanted) => eq(subject, wanted)),
        given(beforeId, (last) => lt(subject, last)),
        given(digest, (wanted) => sql`${details} ->> 'digest' = ${wanted}`),
      ),
    )
    .orderBy(desc(subject))
    .limit(limit)
    .as("decision");
  const tagged = and(
    isCallOf(accountId, agents.line),
    sql`${generations.decisionTag} = ${ofAgent.details} ->> 'digest'`,
    given(session, (hash) => eq(generations.keyHash, hash)),
  );
  return db
    .select({
      event: {
        at: ofAgent.at,
        actor: ofAgent.actor,
        action: ofAgent.action,
        subject: ofAgent.subject,
        details: ofAgent.details,
      },
      report: sql<{ at: string; details: Details } | null>`(
        select jsonb_build_object('at', other.at, 'details', other.details) from ${agentEvents} as other
        where other.chain = ${ofAgent.chain} and other.subject = ${ofAgent.subject}
          and other.action like 'action.%' and other.action = 'action.reported' limit 1)`,
      calls: sql<LinkedCall[]>`(select coalesce(jsonb_agg(linked order by linked.at desc), '[]') from (
        select id, model, provider, created_at as at from ${generations} where ${tagged}
        order by created_at desc limit ${MAX_LINKED_CALLS}) as linked)`,
    })
    .from(agents)
    .crossJoinLateral(ofAgent)
    .where(
      and(
        eq(agents.accountId, accountId),
        isNull(agents.deletedAt),
        given(teamId, (team) => eq(agents.teamId, team)),
        given(line, (wanted) => eq(agents.line, wanted)),
      ),
    )
    .orderBy(desc(ofAgent.subject))
    .limit(limit);
}

/** A call's decision tag, and whose call it was. */
export async function findTaggedCall(db: Database, accountId: string, id: string) {
  const { keyHash, decisionTag } = generations;
  const [call] = await db
    .select({ keyHash, decisionTag, line: sql<string>`coalesce(${apiKeys.line}, ${keyHash})` })
    .from(generations)
    .leftJoin(apiKeys, eq(apiKeys.hash, keyHash))
    .where(and(eq(generations.id, id), eq(generations.accountId, accountId)));
  return call ?? null;
}
