export { ReceiptError, type ReceiptEvidence as Evidence, verifyReceipt } from "../core/proofs/receipt.ts";
export type { ReceiptClaims } from "../core/receipts/claims.ts";
