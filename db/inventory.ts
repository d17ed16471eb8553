import { bigint, pgSchema, serial, text } from "drizzle-orm/pg-core";
import { field } from "../core/inventory/declarations.ts";
import { type DeclaredTable, declareTable } from "./declare.ts";
import { accountsDeclaration, ledgerDeclaration } from "./schema/accounts.ts";
import { dailyUsageDeclaration } from "./schema/activity.ts";
import { AGENT_RECORD_TABLES } from "./schema/agent-record.ts";
import { AGENT_TABLES } from "./schema/agents.ts";
import { ANCHOR_TABLES } from "./schema/anchors.ts";
import { APP_TABLES } from "./schema/apps.ts";
import { ATTESTATION_TABLES } from "./schema/attestation.ts";
import { auditChainsDeclaration, auditDeclaration } from "./schema/audit.ts";
import { BATCH_TABLES } from "./schema/batches.ts";
import { byokKeysDeclaration } from "./schema/byok.ts";
import { generationsDeclaration } from "./schema/calls.ts";
import {
  offerHealthDeclaration,
  offersDeclaration,
  providersDeclaration,
  settingsDeclaration,
} from "./schema/catalogue.ts";
import { CHAIN_TABLES } from "./schema/chain.ts";
import { COURIER_TABLES } from "./schema/courier.ts";
import { dataKeysDeclaration } from "./schema/data-keys.ts";
import { listingsDeclaration } from "./schema/facilitator.ts";
import { INCIDENT_TABLES } from "./schema/incidents.ts";
import { jobsDeclaration } from "./schema/jobs.ts";
import { serviceKeysDeclaration, signingKeysDeclaration } from "./schema/keyring.ts";
import { apiKeysDeclaration } from "./schema/keys.ts";
import { LANE_TABLES } from "./schema/lanes.ts";
import { NOTICE_TABLES } from "./schema/notices.ts";
import { OHTTP_TABLES } from "./schema/ohttp.ts";
import { payoutsDeclaration } from "./schema/payouts.ts";
import { postingsDeclaration } from "./schema/postings.ts";
import { PRICE_TABLES } from "./schema/prices.ts";
import { projectBudgetsDeclaration } from "./schema/projects.ts";
import { refundsDeclaration } from "./schema/refunds.ts";
import { dailyReportsDeclaration } from "./schema/reports.ts";
import { restoresDeclaration } from "./schema/restores.ts";
import { retentionMarksDeclaration } from "./schema/retention.ts";
import { SANCTIONS_TABLES } from "./schema/sanctions.ts";
import { SCHEDULE_TABLES } from "./schema/schedules.ts";
import { SETTLEMENT_TABLES } from "./schema/settlement.ts";
import { SHAPING_TABLES } from "./schema/shaping.ts";
import { STATEMENT_TABLES } from "./schema/statements.ts";
import { STATUS_TABLES } from "./schema/status.ts";
import { TEAM_TABLES } from "./schema/teams.ts";
import { TELEGRAM_TABLES } from "./schema/telegram.ts";
import { TLOG_TABLES } from "./schema/tlog.ts";
import { TOKEN_TABLES } from "./schema/tokens.ts";
import { walletsDeclaration } from "./schema/wallets.ts";
import { WITNESS_TABLES } from "./schema/witnesses.ts";
import { paymentsDeclaration } from "./schema/x402.ts";

/** The migrator makes this table itself, so it is defined here, where no migration is generated for it. */
const migrations = pgSchema("drizzle").table("__drizzle_migrations", {
  id: serial("id").primaryKey(),
  hash: text("hash").notNull(),
  createdAt: bigint("created_at", { mode: "number" }),
});

const migrationsDeclaration = declareTable(migrations, {
  holds: "The migrations that have been applied.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("count", "The migration's place in the order."),
    hash: field("hash", "The SHA-256 of its SQL."),
    createdAt: field("time", "When it was written."),
  },
});

/** Every Postgres table. A test compares this with a migrated database, both ways. */
export const TABLES: DeclaredTable[] = [
  generationsDeclaration,
  dailyUsageDeclaration,
  dailyReportsDeclaration,
  ...APP_TABLES,
  ledgerDeclaration,
  accountsDeclaration,
  postingsDeclaration,
  refundsDeclaration,
  walletsDeclaration,
  paymentsDeclaration,
  listingsDeclaration,
  payoutsDeclaration,
  ...CHAIN_TABLES,
  ...SANCTIONS_TABLES,
  ...SETTLEMENT_TABLES,
  apiKeysDeclaration,
  ...TEAM_TABLES,
  projectBudgetsDeclaration,
  ...AGENT_TABLES,
  ...AGENT_RECORD_TABLES,
  byokKeysDeclaration,
  ...SHAPING_TABLES,
  ...BATCH_TABLES,
  ...SCHEDULE_TABLES,
  ...NOTICE_TABLES,
  ...TELEGRAM_TABLES,
  ...COURIER_TABLES,
  dataKeysDeclaration,
  auditDeclaration,
  auditChainsDeclaration,
  ...ANCHOR_TABLES,
  ...TLOG_TABLES,
  ...WITNESS_TABLES,
  ...STATEMENT_TABLES,
  ...PRICE_TABLES,
  ...LANE_TABLES,
  ...OHTTP_TABLES,
  ...TOKEN_TABLES,
  ...ATTESTATION_TABLES,
  ...STATUS_TABLES,
  ...INCIDENT_TABLES,
  providersDeclaration,
  offersDeclaration,
  offerHealthDeclaration,
  settingsDeclaration,
  serviceKeysDeclaration,
  signingKeysDeclaration,
  jobsDeclaration,
  retentionMarksDeclaration,
  restoresDeclaration,
  migrationsDeclaration,
];
