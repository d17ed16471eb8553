import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import { entryBody } from "../../core/audit/chain.ts";
import { type AuditEvent, isAgentChain } from "../../core/audit/events.ts";
import type { ChainHead } from "../../core/audit/heads.ts";
import { groupBy } from "../../core/group.ts";
import type { Database } from "../client.ts";
import { agentEvents } from "../schema/agent-record.ts";
import { audit, auditChains } from "../schema/audit.ts";
import { noticesOfAudit } from "./notices.ts";

/** An agent's event can name many tools, and Neon answers with 10 MB at most. */
const [PAGE_CHARS, ROW_CHARS, MAX_ENTRY_CHARS] = [8_000_000, 250, 200_000];

/** An event as the SQL function `chain_extend` takes it. */
export function toAppend(event: Omit<AuditEvent, "action"> & { action: string }) {
  return { at: event.at, journal_seq: event.journalSeq, body: entryBody(event) };
}

/** A statement for the batch that makes the change, so that the two commit together or not at all. */
export function appendAudit(db: Database, chain: string, events: AuditEvent[], onlyIf: SQL = sql`true`) {
  const ofTeams = groupBy(events, ({ teamId }) => teamId ?? null);
  // In the order in which the purge locks them: an account's id sorts before any team's.
  const teams = [...ofTeams.keys()].filter((teamId) => teamId !== null).sort();
  const chains = [chain, ...teams].map((name) => ({
    name,
    events: (ofTeams.get(name) ?? events).map(toAppend),
  }));
  // They are rows, since a select list takes only 1,664 entries and a shipment may have more teams.
  const appends = sql`(select count(audit_append(name, events))
    from jsonb_to_recordset(${JSON.stringify(chains)}::jsonb) as given(name text, events jsonb))`;
  return db.execute(
    sql`select ${sql.join([appends, ...noticesOfAudit(chain, events)], sql`, `)} where ${onlyIf}`,
  );
}

/** A page of a chain and its two ends, from one statement, so that they agree. */
export async function readAudit(db: Database, chain: string, afterSeq: number, limit: number) {
  const table = isAgentChain(chain) ? agentEvents : audit;
  // The page is cut before the join, which would otherwise sort all the rest of the chain.
  const size = sql`(length(${table.details}::text) + ${ROW_CHARS})`;
  const startsAt = sql<number>`(sum(${size}) over (order by ${table.seq} rows unbounded preceding) - ${size})::int`;
  const { seq, at, actor, action, subject, details, hash } = table;
  const page = db
    .select({ seq, at, actor, action, subject, details, hash, startsAt: startsAt.as("starts_at") })
    .from(table)
    .where(and(eq(table.chain, chain), gt(table.seq, afterSeq)))
    .orderBy(table.seq)
    .limit(limit + 1)
    .as("page");
  const rows = await db
    .select()
    .from(auditChains)
    .leftJoin(page, sql`${page.startsAt} < ${PAGE_CHARS}`)
    .where(eq(auditChains.chain, chain))
    .orderBy(page.seq);
  const found = rows.flatMap(({ page: entry }) => entry ?? []);
  // A page that is near its size leaves its last entry to the next, so that one shows that more may follow.
  const isFull = (found.at(-1)?.startsAt ?? 0) > PAGE_CHARS - MAX_ENTRY_CHARS;
  const entries = found.slice(0, isFull ? Math.min(limit, found.length - 1) : limit);
  const ends = rows[0]?.audit_chains ?? null;
  return { ends, entries, hasMore: found.length > entries.length };
}

/** Those that have waited longest come first. */
export function unloggedHeads(db: Database, limit: number): Promise<ChainHead[]> {
  const { chain, headSeq: seq, headHash: hash, headAt: at, loggedSeq } = auditChains;
  return db
    .select({ chain, seq, hash, at })
    .from(auditChains)
    .where(gt(seq, loggedSeq))
    .orderBy(at)
    .limit(limit);
}

/** A chain that is being written is skipped, since waiting could deadlock with the purge. It is just logged again. */
export function markHeadsLogged(db: Database, heads: ChainHead[]) {
  const places = JSON.stringify(heads.map(({ chain, seq }) => ({ chain, seq })));
  return db.execute(sql`
    update audit_chains set logged_seq = free.seq from (
      select chain, seq from jsonb_to_recordset(${places}::jsonb) as head(chain text, seq bigint)
      join audit_chains as ends using (chain) for update of ends skip locked
    ) as free where audit_chains.chain = free.chain`);
}
