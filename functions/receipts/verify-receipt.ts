import * as z from "zod";
import { Evidence, RECEIPT_FILE } from "../../core/proofs/formats.ts";
import { ReceiptClaims } from "../../core/receipts/claims.ts";
import { verifyHere } from "../../services/proofs/verify.ts";
import { route } from "../route.ts";
import { EvidenceQuery } from "../tlog/shapes.ts";

export const ToVerify = z.strictObject({
  receipt: z.string().trim().max(10_000),
  salt: z.string().max(100).optional(),
  request: z.string().optional().describe("The request's body, exactly as it was sent."),
  response: z.string().optional().describe("The reply's body, exactly as it arrived."),
});

export const Checked = z.object({
  format: z.literal(RECEIPT_FILE),
  valid: z.boolean(),
  steps: z.array(z.object({ status: z.enum(["proved", "not_proved", "failed"]), says: z.string() })),
  receipt: z.string(),
  claims: ReceiptClaims.nullable().describe(
    "Null, like the evidence, unless the signature is this gateway's. Null too for a refund or a settlement.",
  ),
  evidence: Evidence.nullable().describe("With this, `waybill verify` repeats the check offline."),
});

/** It needs no key: whoever has a receipt already knows all that the evidence tells of its call. */
export const verifyReceipt = route({
  method: "post",
  path: "/api/v1/receipts/verify",
  summary: "Check a receipt, and get the evidence with which to check it offline",
  access: "public",
  query: EvidenceQuery,
  reads: {
    body: {
      class: "content",
      use: "A receipt is checked. A request and a reply, if they are sent with it, are hashed in memory.",
      kept: "Nothing.",
    },
  },
  body: ToVerify,
  reply: z.object({ data: Checked }),
  handle: async ({ ctx, query, body }) => ({
    data: { format: RECEIPT_FILE, receipt: body.receipt, ...(await verifyHere(ctx, body, query)) },
  }),
});
