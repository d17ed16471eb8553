import * as z from "zod";
import { Evidence } from "../proofs/formats.ts";
import { Sha256 } from "../tlog/entries.ts";
import { Day, Month } from "./period.ts";
import { Amount, Tally } from "./tally.ts";

// docs/statements.md specifies these.

export const STATEMENT_FORMAT = "waybill-statement";
export const STATEMENT_TYPE = "waybill-statement+jwt";
export const PACK_FORMAT = "waybill-proof-pack";
export const MANIFEST_TYPE = "waybill-manifest+jwt";

export const PART_CALLS = 2000;
/** Of a statement's rows by model, and of its rows by key. */
export const MAX_NAMED_ROWS = 200;

const Instant = z.iso.datetime({ precision: 3 });
const Jws = z.string().describe("A compact JWS.");

const Moment = {
  as_of: Instant.describe("Everything booked before this is included."),
  final: z.boolean().describe("False while the period is still running."),
};

const Breakdown = z.array(
  Tally.extend({ name: z.string().nullable().describe("Null for all that no other row has.") }),
);
export type Breakdown = z.infer<typeof Breakdown>;

export const BREAKDOWNS = ["by_day", "by_model", "by_key"] as const;

export const AMONG_CREDITS = ["deposit", "payment", "refund"] as const;
export const AMONG_ADJUSTMENTS = ["withdrawal", "gas", "reversal"] as const;

export const Statement = z.object({
  v: z
    .literal([1, 2])
    .describe("2 if it has `token_purchases`, without which a verifier's sum would be off."),
  account_id: z.string(),
  month: Month,
  ...Moment,
  opening_pico: Amount,
  credits: Tally.describe("The operator's, with deposits, payments for calls and refunds."),
  adjustments: Tally.describe("The operator's, with withdrawals, gas and reversals."),
  of_which: z
    .partialRecord(z.enum([...AMONG_CREDITS, ...AMONG_ADJUSTMENTS]), Tally)
    .optional()
    .describe("The parts of those two that are not the operator's. Absent if the month has none."),
  charges: Tally,
  token_purchases: Tally.optional().describe("Absent if the month has none."),
  closing_pico: Amount.describe(
    "The opening balance, plus credits and adjustments, less charges and purchases.",
  ),
  by_day: Breakdown,
  by_model: Breakdown,
  by_key: Breakdown,
});
export type Statement = z.infer<typeof Statement>;

export const SavedStatement = z.object({
  format: z.literal(STATEMENT_FORMAT),
  statement: Statement,
  signed: Jws,
  evidence: Evidence,
});
export type SavedStatement = z.infer<typeof SavedStatement>;

/** What all the parts of one pack have in common. */
export const Pack = z.object({
  id: z.string().describe("Random, for each download."),
  account_id: z.string(),
  key_hash: Sha256.nullable().describe("Set if the pack has only this key's calls."),
  from: Day,
  to: Day,
  ...Moment,
  charges: Tally.describe("From the ledger, over all the parts."),
  part_size: z.int().positive(),
});
export type Pack = z.infer<typeof Pack>;

/** A charge in the ledger. */
export const ListedCall = z.object({
  id: z.string(),
  at: Instant,
  key_hash: Sha256,
  amount_pico: Amount,
  receipt_sha256: Sha256.nullable().describe("Null if the gateway no longer has the receipt."),
});
export type ListedCall = z.infer<typeof ListedCall>;

export const Manifest = z.object({
  v: z.literal(1),
  pack: Pack,
  part: z.int().positive(),
  parts: z.int().positive(),
  calls: z.array(ListedCall),
});
export type Manifest = z.infer<typeof Manifest>;

export const SavedPart = z.object({
  format: z.literal(PACK_FORMAT),
  manifest: Manifest,
  signed: Jws,
  receipts: z.array(Jws),
  evidence: Evidence,
});
export type SavedPart = z.infer<typeof SavedPart>;

/** A period without calls still has one part, which says so. */
export function partsOf({ charges, part_size }: Pack): number {
  return Math.max(1, Math.ceil(charges.count / part_size));
}
