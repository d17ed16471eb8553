export { checkReceipt, checkShareable, type Papers } from "../core/proofs/check-receipt.ts";
export type { Trust } from "../core/proofs/formats.ts";
export { ReceiptError, type ReceiptEvidence as Evidence, verifyReceipt } from "../core/proofs/receipt.ts";
export { type Step, type Verdict, verdictOf } from "../core/proofs/report.ts";
export type { ReceiptClaims } from "../core/receipts/claims.ts";
export { checkPack, checkStatement } from "../core/statements/check.ts";
export { type VerifyingOptions, verifyingFetch } from "./verifying-fetch.ts";
