import { eq, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { Purses } from "../../core/account/book.ts";
import type { Entry } from "../../core/account/journal.ts";
import { appIdOf } from "../../core/apps/app.ts";
import { auditEventOf } from "../../core/audit/journal-events.ts";
import type { Generation } from "../../core/calls/generation.ts";
import type { RefundRule } from "../../core/refunds/rules.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { accounts, ledger } from "../schema/accounts.ts";
import { generations } from "../schema/calls.ts";
import { shipAccruals } from "./accruals.ts";
import { shipAgentRecord } from "./agent-events.ts";
import { shipApps } from "./apps.ts";
import { appendAudit } from "./audit.ts";
import { shipPostings } from "./postings.ts";
import { shipRefunds } from "./refunds.ts";
import { shipSettings } from "./setting-journal.ts";
import { shipTokens } from "./token-journal.ts";

interface Rows {
  ledger: (typeof ledger.$inferSelect)[];
  generations: (typeof generations.$inferSelect)[];
}

/**
 * Writes a run of journal entries in one transaction. Writing any of them again changes nothing.
 * The answer carries the version of the account's settings.
 */
export async function shipEntries(
  db: Database,
  accountId: string,
  entries: Entry[],
  also: BatchItem<"pg">[] = [],
  refundRules: RefundRule[] = [],
): Promise<{ settingsVersion: number }> {
  const rows: Rows = { ledger: [], generations: [] };
  for (const entry of entries) addRows(rows, accountId, entry);
  const lastSeq = entries.at(-1)?.seq ?? 0;

  // This goes first, since its row lock makes two shipments for one account take turns.
  const advance = db
    .update(accounts)
    .set({ journalSeq: sql`greatest(${accounts.journalSeq}, ${lastSeq})` })
    .where(eq(accounts.id, accountId))
    .returning({ settingsVersion: accounts.settingsVersion });
  const appendLedger = db
    .insert(ledger)
    .select(rowsOf(ledger, rows.ledger))
    .onConflictDoNothing({ target: [ledger.accountId, ledger.seq] });
  const saveGenerations = db
    .insert(generations)
    .select(rowsOf(generations, rows.generations))
    .onConflictDoNothing();
  const events = entries.flatMap((entry) => auditEventOf(entry) ?? []);
  const audited = events.length > 0 ? [appendAudit(db, accountId, events)] : [];
  const tokens = shipTokens(db, accountId, entries);
  const [[account]] = await db.batch([
    advance,
    ...shipSettings(db, accountId, entries),
    // Before the ledger, whose end tells it which calls are new.
    ...shipAccruals(db, accountId, entries, refundRules),
    appendLedger,
    ...shipPostings(db, entries),
    // Before the calls, whose trigger sums them by the apps that it finds.
    ...shipApps(db, accountId, entries),
    saveGenerations,
    ...audited,
    ...shipAgentRecord(db, entries),
    ...tokens,
    ...shipRefunds(db, accountId, entries, refundRules),
    ...also,
  ]);
  return account ?? { settingsVersion: 0 };
}

function addRows(rows: Rows, accountId: string, { seq, at, change }: Entry): void {
  const line = {
    accountId,
    seq,
    createdAt: at,
    reference: null,
    generationId: null,
    keyHash: null,
    byokPico: null,
    project: null,
    postingId: null,
  };
  switch (change.type) {
    case "balance_moved":
      rows.ledger.push({ ...line, ...change.movement });
      return;
    case "balance_posted": {
      const { kind, amountPico, postingId } = change.move;
      rows.ledger.push({ ...line, kind, amountPico, postingId });
      return;
    }
    case "hold_settled": {
      const { keyHash, project = null, generation } = change;
      rows.ledger.push({
        ...line,
        kind: "charge",
        amountPico: -generation.costPico,
        generationId: generation.id,
        keyHash,
        project,
        byokPico: generation.byok ? generation.providerCostPico : null,
      });
      rows.generations.push(generationRow(generation, accountId, change, at));
      return;
    }
    case "tokens_bought":
      rows.ledger.push({
        ...line,
        kind: "purchase",
        amountPico: -change.amountPico,
        keyHash: change.keyHash,
        project: change.project ?? null,
      });
      return;
    case "tokens_redeemed":
      rows.ledger.push({ ...line, kind: "redemption", amountPico: change.amountPico });
      return;
    case "hold_released":
      if (change.generation) rows.generations.push(generationRow(change.generation, accountId, change, at));
      return;
    default:
      // Settings are shipped apart. An open hold is a reservation, and only the object needs to know of it.
      return;
  }
}

function generationRow(
  { usage, byok, source, cached, lane, app, leg, ...generation }: Generation,
  accountId: string,
  { keyHash, project }: Purses,
  createdAt: number,
) {
  return {
    ...generation,
    accountId,
    keyHash,
    project: project ?? null,
    createdAt,
    byokId: byok?.keyId ?? null,
    sourceId: source?.id ?? null,
    discountBps: source?.discountBps ?? 0,
    cached: cached ?? false,
    lane: lane ?? ("public" as const),
    appId: app ? appIdOf(app) : null,
    leg: leg?.role ?? null,
    partOf: leg?.partOf ?? null,
    jsonCheck: generation.jsonCheck ?? null,
    decisionTag: generation.decisionTag ?? null,
    listPico: generation.listPico ?? null,
    promptCachePico: generation.promptCachePico ?? null,
    promptTokens: usage.prompt,
    completionTokens: usage.completion,
    reasoningTokens: usage.reasoning,
    cacheReadTokens: usage.cacheRead,
    cacheWriteTokens: usage.cacheWrite,
    cacheWrite1hTokens: usage.cacheWrite1h,
    images: usage.images,
    searchUnits: usage.searchUnits,
  };
}
