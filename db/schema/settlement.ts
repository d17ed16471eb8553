import { sql } from "drizzle-orm";
import { check, index, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { BILLING_DELAYS } from "../../core/settlement/billing.ts";
import { PAYEE_KINDS, PERIODS } from "../../core/settlement/terms.ts";
import { declareTable } from "../declare.ts";
import { hex, instant, pico, wholeNumber } from "./columns.ts";

const sums = () => ({
  hour: instant("hour").notNull(),
  provider: text("provider").notNull(),
  model: text("model").notNull(),
  calls: wholeNumber("calls").notNull(),
  promptTokens: wholeNumber("prompt_tokens").notNull(),
  completionTokens: wholeNumber("completion_tokens").notNull(),
  chargedPico: pico("charged_pico").notNull(),
  refundedPico: pico("refunded_pico").notNull(),
  costPico: pico("cost_pico").notNull(),
  owedPico: pico("owed_pico").notNull(),
  royaltyPico: pico("royalty_pico").notNull(),
});

/** A shipment only appends here, to a table with no index, so it never waits for another account's. */
export const accruals = pgTable("accruals", sums());

export const hourlyTotals = pgTable("hourly_totals", sums(), ({ hour, provider, model }) => [
  primaryKey({ name: "hourly_totals_pk", columns: [hour, provider, model] }),
  index("hourly_totals_by_provider").on(provider, hour),
  index("hourly_totals_by_model").on(model, hour),
]);

export const payees = pgTable("payees", {
  id: text("id").primaryKey(),
  kind: text("kind", { enum: PAYEE_KINDS }).notNull(),
  name: text("name").notNull(),
  wallet: hex("wallet"),
  period: text("period", { enum: PERIODS }).notNull(),
  shareBps: wholeNumber("share_bps").notNull(),
  accruedPico: pico("accrued_pico").notNull().default(sql`0`),
  delay: text("delay", { enum: BILLING_DELAYS }),
  revision: wholeNumber("revision").notNull().default(0),
});

/** A call that ships late accrues at the share that held when it ended. */
export const payeeShares = pgTable(
  "payee_shares",
  {
    payeeId: text("payee_id").notNull(),
    revision: wholeNumber("revision").notNull(),
    shareBps: wholeNumber("share_bps").notNull(),
    since: instant("since").notNull(),
  },
  ({ payeeId, revision }) => [primaryKey({ name: "payee_shares_pk", columns: [payeeId, revision] })],
);

export const invoices = pgTable(
  "invoices",
  {
    id: text("id").primaryKey(),
    payeeId: text("payee_id")
      .notNull()
      .references(() => payees.id),
    amountPico: pico("amount_pico").notNull(),
    until: instant("until").notNull(),
    payoutId: text("payout_id"),
    reference: text("reference"),
    paidAt: instant("paid_at"),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    index("invoices_by_payee").on(table.payeeId),
    check("invoices_above_zero", sql`${table.amountPico} > 0`),
  ],
);

const A_NUMBER = { review: "An integer column, so it can hold a count and no text." };

const SUMS = {
  hour: field("time", "The UTC hour in which the calls ended."),
  provider: field("identifier", "The provider that served them."),
  model: field("identifier", "The catalogue's id for their model."),
  calls: field("count", "The number of calls."),
  promptTokens: field("count", "The number of tokens in their prompts.", A_NUMBER),
  completionTokens: field("count", "The number of tokens in their answers.", A_NUMBER),
  chargedPico: field("amount", "What was charged."),
  refundedPico: field("amount", "What was given back under a make-good rule."),
  costPico: field("amount", "What they cost the operator."),
  owedPico: field("amount", "How much of that is owed under the provider's terms."),
  royaltyPico: field("amount", "What is owed to the model's creator."),
};

const SHARE = field("count", "Its share, in hundredths of a percent.");

export const SETTLEMENT_TABLES = [
  declareTable(accruals, {
    holds: "Sums of the served calls that reached Postgres together. They name no account.",
    grain: "summed",
    retention: [{ kind: "keep", until: "a job adds them to hourly_totals, which runs each minute" }],
    columns: SUMS,
  }),
  declareTable(hourlyTotals, {
    holds: "Each hour's sums of served calls, over all accounts.",
    grain: "summed",
    retention: [{ kind: "keep" }],
    columns: SUMS,
  }),
  declareTable(payees, {
    holds: "The providers and models for which the operator has given terms.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      id: field("identifier", "Its kind and its name."),
      kind: field("code", "A provider, or a model's royalty."),
      name: field("identifier", "The provider's id, or the model's."),
      wallet: field("operator_setting", "The wallet that is paid, if one is."),
      period: field("code", "How often it is billed."),
      shareBps: SHARE,
      accruedPico: field("amount", "All that it has earned.", { grain: "summed" }),
      delay: field("code", "Why what is due has not been sent."),
      revision: field("count", "How often it has been changed or billed, so that nothing is billed twice."),
    },
  }),
  declareTable(payeeShares, {
    holds: "Each share that a payee has had.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      payeeId: field("identifier", "The payee."),
      revision: field("count", "Its place in the order."),
      shareBps: SHARE,
      since: field("time", "When the operator gave it."),
    },
  }),
  declareTable(invoices, {
    holds: "What the operator has been billed for each payee.",
    grain: "summed",
    retention: [{ kind: "keep" }],
    columns: {
      id: field("identifier", "Its id."),
      payeeId: field("identifier", "The payee."),
      amountPico: field("amount", "How much."),
      until: field("time", "The end of the last hour that it covers."),
      payoutId: field("identifier", "The payout that pays it, if it is paid on the chain."),
      reference: field("operator_setting", "The operator's reference for a payment by other means."),
      paidAt: field("time", "When the operator marked it paid."),
      createdAt: field("time", "When it was made."),
    },
  }),
];
