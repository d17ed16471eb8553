import { decodeProtectedHeader } from "jose";
import type { JsonObject } from "../json/types.ts";
import { formatUsd } from "../money/pico.ts";
import { REFUND_CAUSES } from "../refunds/causes.ts";
import { REFUND_TYPE, RefundClaims } from "../refunds/claims.ts";
import { SETTLEMENT_TYPE, SettlementClaims } from "../x402/settlement.ts";
import { checkPlace, checkReceipt, keysIn, type Papers } from "./check-receipt.ts";
import { Examiner } from "./examiner.ts";
import type { Trust } from "./formats.ts";
import { openerOf } from "./receipt.ts";
import { type Report, refute } from "./report.ts";

// The receipts that are for money alone, and cover no request or reply.

const usd = (pico: string) => `$${formatUsd(BigInt(pico))}`;

/** By `typ`. Each gives null for claims that it cannot read. */
const DESCRIBERS: Record<string, (payload: JsonObject) => string | null> = {
  [REFUND_TYPE](payload) {
    const { data } = RefundClaims.safeParse(payload);
    return data
      ? `${usd(data.amount_pico)} of ${usd(data.charged_pico)} is refunded for call ${data.call_id}, since ${REFUND_CAUSES[data.rule]}`
      : null;
  },
  [SETTLEMENT_TYPE](payload) {
    const { data } = SettlementClaims.safeParse(payload);
    return data
      ? `${usd(data.amount_pico)} was paid to ${data.pay_to} on ${data.network}, in the transaction ${data.transaction}`
      : null;
  },
};

/** Null for a call's receipt, and for anything that is not a JWS. */
export function moneyTypeOf(jws: string): string | null {
  try {
    const { typ = "" } = decodeProtectedHeader(jws);
    return Object.hasOwn(DESCRIBERS, typ) ? typ : null;
  } catch {
    return null;
  }
}

/** Checks the receipt of a call, a refund or a settlement. */
export async function checkAnyReceipt(
  jws: string,
  papers: Papers,
  trust: Trust,
  report: Report,
): Promise<void> {
  const typ = moneyTypeOf(jws);
  if (!typ) return void (await checkReceipt(jws, papers, trust, report));
  if (papers.request !== undefined || papers.response !== undefined)
    refute("That is the receipt of a refund or a payment, which covers no request or reply.");
  const examiner = papers.evidence && new Examiner(papers.evidence, trust, report);
  const payload = examiner
    ? await examiner.signed(jws, typ, "The receipt")
    : (await openerOf(keysIn(trust))(jws, typ, "The receipt")).payload;
  const says =
    DESCRIBERS[typ]?.(payload) ?? refute("The receipt is of a version that this library does not know.");
  examiner?.place(jws, String(payload.id));
  report.proved(`The signed receipt says: ${says}.`);
  checkPlace(jws, papers, examiner, trust, report);
  report.notProved("That the money moved. The chain, or the account's ledger, shows that.");
}
