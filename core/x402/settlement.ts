import * as z from "zod";
import { PicoText } from "../money/amounts.ts";

export const SETTLEMENT_TYPE = "waybill-settlement+jwt";

/** The payload of a settlement's receipt; docs/facilitator.md specifies it. It does not name the payer. */
export const SettlementClaims = z.object({
  v: z.literal(1),
  id: z.string(),
  iat: z.int().nonnegative(),
  network: z.string(),
  asset: z.string(),
  pay_to: z.string(),
  amount_pico: PicoText,
  transaction: z.string(),
  block: z.int().nonnegative(),
});
export type SettlementClaims = z.infer<typeof SettlementClaims>;
