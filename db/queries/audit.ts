import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import { entryBody } from "../../core/audit/chain.ts";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { ChainHead } from "../../core/audit/heads.ts";
import { groupBy } from "../../core/group.ts";
import type { Database } from "../client.ts";
import { audit, auditChains } from "../schema/audit.ts";
import { noticesOfAudit } from "./notices.ts";

/** A statement for the batch that makes the change, so that the two commit together or not at all. */
export function appendAudit(db: Database, chain: string, events: AuditEvent[], onlyIf: SQL = sql`true`) {
  const ofTeams = groupBy(events, ({ teamId }) => teamId ?? null);
  // In the order in which the purge locks them: an account's id sorts before any team's.
  const teams = [...ofTeams.keys()].filter((teamId) => teamId !== null).sort();
  const chains = [chain, ...teams].map((name) => ({
    name,
    events: (ofTeams.get(name) ?? events).map((event) => ({
      at: event.at,
      journal_seq: event.journalSeq,
      body: entryBody(event),
    })),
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
  const rows = await db
    .select({ ends: auditChains, entry: audit })
    .from(auditChains)
    .leftJoin(audit, and(eq(audit.chain, auditChains.chain), gt(audit.seq, afterSeq)))
    .where(eq(auditChains.chain, chain))
    .orderBy(audit.seq)
    .limit(limit + 1);
  const entries = rows.flatMap(({ entry }) => entry ?? []);
  return { ends: rows[0]?.ends ?? null, entries: entries.slice(0, limit), hasMore: entries.length > limit };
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
