import { boolean, index, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { Measurements } from "../../core/attestation/measurements.ts";
import { OUTCOMES } from "../../core/attestation/outcomes.ts";
import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { type DeclaredTable, declareTable } from "../declare.ts";
import { instant } from "./columns.ts";

/** It has no foreign key, since receipts still name the evidence of a provider that was removed. */
export const attestations = pgTable(
  "attestations",
  {
    id: text("id").primaryKey(),
    providerId: text("provider_id").notNull(),
    model: text("model"),
    terms: text("terms").notNull(),
    checkedAt: instant("checked_at").notNull(),
    outcome: text("outcome", { enum: OUTCOMES }).notNull(),
    reason: text("reason"),
    simulated: boolean("simulated").notNull(),
    measurements: jsonb("measurements").$type<Measurements>(),
    e2eeKey: text("e2ee_key"),
    notAfter: instant("not_after"),
    sha256: text("sha256"),
    evidence: text("evidence"),
  },
  (table) => [
    index("attestations_by_provider").on(table.providerId, table.id),
    index("attestations_by_time").on(table.checkedAt),
    index("attestations_by_hash").on(table.sha256),
  ],
);

const attestationsDeclaration = declareTable(attestations, {
  holds: "Each check of a provider's enclave. These are public.",
  grain: "unrelated",
  retention: [
    { kind: "empty", columns: [attestations.evidence], from: attestations.checkedAt, after: 30 * DAY_MS },
    { kind: "delete", from: attestations.checkedAt, after: 365 * DAY_MS },
  ],
  columns: {
    id: field("identifier", "The check's id."),
    providerId: field("identifier", "The provider."),
    model: field("identifier", "The provider's name for the model, if that has an enclave of its own."),
    terms: field("hash", "Of the provider's URL and attestation settings at the time."),
    checkedAt: field("time", "When the nonce was made."),
    outcome: field("code", "Whether it passed, or why not."),
    reason: field("code", "The verifier's sentence on why not."),
    simulated: field("code", "Whether the evidence is simulated."),
    measurements: field("hash", "What the hardware says that it runs.", {
      review:
        "Digests and version numbers from the hardware's report, which a job asks for apart from any call.",
    }),
    e2eeKey: field("public_key", "The key that callers encrypt to."),
    notAfter: field("time", "When the enclave's keys expire."),
    sha256: field("hash", "Of the evidence, as receipts name it."),
    evidence: field(
      "record",
      "The nonce, the enclave's report and public keys, and the vendor's certificates.",
      {
        review: "A job asks the provider and the vendor for these. Nothing of any call is sent or received.",
      },
    ),
  },
});

export const ATTESTATION_TABLES: DeclaredTable[] = [attestationsDeclaration];
