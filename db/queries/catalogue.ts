import { and, eq, isNull, sql } from "drizzle-orm";
import { ATTESTATION_VALID_MS } from "../../core/attestation/attested.ts";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Offers, StoredOffer } from "../../core/catalogue/offers.ts";
import type { Settings } from "../../core/catalogue/provider.ts";
import { newValues, rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { offers, providers, settings } from "../schema/catalogue.ts";
import { type CheckRow, latestFindings } from "./attestation.ts";
import { appendAudit } from "./audit.ts";

export type ProviderRow = typeof providers.$inferSelect;
export type OfferRow = typeof offers.$inferSelect;

export interface StoredCatalogue {
  providers: ProviderRow[];
  offers: OfferRow[];
  settings: Settings;
  findings: CheckRow[];
}

export async function readCatalogue(db: Database): Promise<StoredCatalogue> {
  const [providerRows, offerRows, [settingsRow], findings] = await db.batch([
    db.select().from(providers).orderBy(providers.id),
    db.select().from(offers).where(isNull(offers.delistedAt)).orderBy(offers.model, offers.providerId),
    db.select().from(settings),
    latestFindings(db, Date.now() - ATTESTATION_VALID_MS),
  ]);
  return {
    providers: providerRows,
    offers: offerRows,
    settings: { margin_bps: settingsRow?.marginBps ?? 0 },
    findings,
  };
}

interface StoredProvider {
  provider: ProviderRow | null;
  offers: Offers;
}

export async function readProvider(db: Database, id: string): Promise<StoredProvider> {
  // The revision is read first, so that a change between the two reads makes it stale.
  const [[provider = null], rows] = await db.batch([
    db.select().from(providers).where(eq(providers.id, id)),
    db.select().from(offers).where(eq(offers.providerId, id)),
  ]);
  const stored = rows.map(
    ({ model, providerId: _provider, createdAt: _created, ...offer }) => [model, offer] as const,
  );
  return { provider, offers: new Map(stored) };
}

export interface ProviderWrite {
  id: string;
  /** The revision that the change was worked out from; 0 for a new provider. */
  revision: number;
  /** Absent if only its offers change. */
  fields?: Pick<ProviderRow, "options" | "sealedApiKey">;
  saved: StoredOffer[];
  removed: string[];
}

// Each change here takes the audit event that tells of it, and the two commit together.

/** False, with nothing written, if the provider has changed since that revision. */
export async function writeProvider(db: Database, write: ProviderWrite, event: AuditEvent): Promise<boolean> {
  const { id, revision, fields, saved, removed } = write;
  const isUnchanged = and(eq(providers.id, id), eq(providers.revision, revision));
  const isCurrent = sql`exists (select from ${providers} where ${isUnchanged} for update)`;
  const renewed = fields && { ...fields, probeFailedAt: null, outOfCreditAt: null, updatedAt: event.at };
  const rows = saved.map((offer) => ({
    ...offer,
    providerId: id,
    model: offer.spec.id,
    createdAt: event.at,
  }));
  const isRemoved = sql`${JSON.stringify(removed)}::jsonb ? ${offers.model}`;
  const { createdAt: _kept, ...replacements } = newValues(offers);

  const create =
    renewed &&
    db
      .insert(providers)
      .values({ id, ...renewed })
      .onConflictDoNothing();
  const statements = [
    db.delete(offers).where(and(eq(offers.providerId, id), isRemoved, isCurrent)),
    db
      .insert(offers)
      .select(sql`${rowsOf(offers, rows)} where ${isCurrent}`)
      .onConflictDoUpdate({ target: [offers.providerId, offers.model], set: replacements }),
    appendAudit(db, OPERATOR_CHAIN, [event], isCurrent),
    db
      .update(providers)
      .set({ ...renewed, revision: revision + 1 })
      .where(isUnchanged)
      .returning({ id: providers.id }),
  ] as const;
  const advanced = create ? (await db.batch([create, ...statements]))[4] : (await db.batch(statements))[3];
  return advanced.length > 0;
}

export async function deleteProvider(db: Database, id: string, event: AuditEvent): Promise<boolean> {
  const exists = sql`exists (select from ${providers} where ${providers.id} = ${id} for update)`;
  const [, deleted] = await db.batch([
    appendAudit(db, OPERATOR_CHAIN, [event], exists),
    db.delete(providers).where(eq(providers.id, id)).returning({ id: providers.id }),
  ]);
  return deleted.length > 0;
}

export async function writeSettings(
  db: Database,
  { margin_bps: marginBps }: Settings,
  event: AuditEvent,
): Promise<void> {
  await db.batch([
    db
      .insert(settings)
      .values({ marginBps })
      .onConflictDoUpdate({ target: settings.singleton, set: { marginBps } }),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
}
