import * as z from "zod";
import { PicoText } from "../money/amounts.ts";
import { REFUND_RULES } from "./rules.ts";

export const REFUND_TYPE = "waybill-refund+jwt";
export const REFUND_ID = /^ref-[0-9a-f]{32}$/;

/** A call can have only one. */
export const refundIdOf = (callId: string) => callId.replace("gen-", "ref-");

/** The payload of a refund's receipt; docs/refunds.md specifies it. It does not name the payer. */
export const RefundClaims = z.object({
  v: z.literal(1),
  id: z.string(),
  iat: z.int().nonnegative(),
  call_id: z.string(),
  rule: z.enum(REFUND_RULES),
  provider: z.string().nullable(),
  charged_pico: PicoText,
  amount_pico: PicoText,
  to: z.enum(["balance", "wallet"]),
});
export type RefundClaims = z.infer<typeof RefundClaims>;
