import { checkAnyReceipt, moneyTypeOf } from "../../core/proofs/money-receipt.ts";
import { openerOf, verifyReceipt } from "../../core/proofs/receipt.ts";
import { verdictOf } from "../../core/proofs/report.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { gatherEvidence, type LogSizes } from "./evidence.ts";

interface ToVerify {
  receipt: string;
  salt?: string;
  request?: string;
  response?: string;
}

/** Checks a receipt against this gateway's own keys and log. */
export async function verifyHere(ctx: Context, { receipt, ...bodies }: ToVerify, sizes: LogSizes = {}) {
  const keys = { keys: (await keyring.get(ctx)).publicKeys };
  // Nothing in a receipt reaches the database unless we signed it.
  const claims = await verifyReceipt(receipt, { keys }).catch(() => null);
  const typ = moneyTypeOf(receipt);
  const isOurs = claims ?? (typ && (await openerOf(keys)(receipt, typ, "").catch(() => null)));
  const evidence = isOurs ? await gatherEvidence(ctx, { receipts: [receipt], ...sizes }) : undefined;
  const trust = { keys, logKey: evidence?.log_key };
  const { ok: valid, steps } = await verdictOf((report) =>
    checkAnyReceipt(receipt, { ...bodies, evidence }, trust, report),
  );
  return { valid, steps, claims, evidence: evidence ?? null };
}
