import * as z from "zod";
import { Address, type Hex } from "../chain/values.ts";
import type { Venue } from "../chain/variables.ts";
import type { Pico } from "../money/pico.ts";
import { type Fault, faultIn } from "../x402/faults.ts";
import { Name, networkOf, type Payment, PaymentPayload, Units } from "../x402/protocol.ts";

/** A payment, and what its seller asked for. */
export interface Sale {
  payment: Payment;
  asked: { scheme: string; network: string; asset: Hex; payTo: Hex; amountPico: Pico };
}

const TERMS = { scheme: Name, network: Name, asset: Address, payTo: Address };

/** The body of /verify and of /settle. */
export const SaleRequest = z
  .object({
    x402Version: z.literal([1, 2], "must be 1 or 2").optional(),
    paymentPayload: PaymentPayload,
    paymentRequirements: z.object({
      ...TERMS,
      amount: Units.optional().describe("In version 2."),
      maxAmountRequired: Units.optional().describe("In version 1."),
    }),
  })
  .transform(({ x402Version, paymentPayload: payment, paymentRequirements }, context): Sale => {
    const refuse = (message: string, ...path: string[]) => {
      context.addIssue({ code: "custom", message, path });
      return z.NEVER;
    };
    const { version } = payment;
    if ((x402Version ?? version) !== version) return refuse("must be the payment's", "x402Version");
    const field = version === 1 ? "maxAmountRequired" : "amount";
    const { scheme, network, asset, payTo, [field]: amountPico } = paymentRequirements;
    if (amountPico === undefined)
      return refuse(`is required in version ${version}`, "paymentRequirements", field);
    return { payment, asked: { scheme, network, asset, payTo, amountPico } };
  });

/** All that can be told without the chain. The seller's requirements count, and not the payer's copy of them. */
export function faultInSale({ payment, asked }: Sale, { chainId, token }: Venue, now: number): Fault | null {
  if (asked.scheme !== "exact") return "unsupported_scheme";
  if (asked.network !== networkOf(chainId, payment.version)) return "invalid_network";
  if (asked.asset !== token) return "invalid_payment_requirements";
  return faultIn(payment, { ...asked, chainId }, now);
}
