import type { Hex } from "../chain/values.ts";
import type { Pico } from "../money/pico.ts";
import { unixSeconds } from "../time.ts";
import { networkOf, type Payment } from "./protocol.ts";

/** Why a payment is refused, by the specification's code where it has one. */
export const FAULTS = {
  unsupported_scheme: 'Only the scheme "exact" is taken.',
  invalid_network: "The payment is for another network.",
  invalid_payment_requirements: "The requirements name another token.",
  invalid_exact_evm_payload_recipient_mismatch: "The authorization pays another address.",
  invalid_exact_evm_payload_authorization_value_mismatch:
    "The authorization is not for the amount that was asked.",
  invalid_exact_evm_payload_authorization_valid_after: "The authorization is not valid yet.",
  invalid_exact_evm_payload_authorization_valid_before: "The authorization has expired, or is about to.",
  invalid_exact_evm_payload_signature: "The signature is not the payer's, or is for another token.",
  invalid_exact_evm_nonce_already_used: "The authorization has been used, and each pays once.",
  insufficient_funds: "The payer's wallet does not hold that much.",
  invalid_transaction_state: "The token did not make the transfer.",
  unexpected_settle_error: "The transfer could not be sent.",
  settlement_pending: "The transfer has been sent, and is not in a block yet.",
  amount_below_minimum:
    "The amount is below this facilitator's minimum, and the seller's gas float does not cover it.",
  quote_not_found:
    "That amount was not quoted for this request in the last five minutes. A payment must come with the very bytes that were quoted.",
  price_rose: "The price has risen since the quote.",
} as const;
export type Fault = keyof typeof FAULTS;

export const USED = "invalid_exact_evm_nonce_already_used";
export const UNSIGNED = "invalid_exact_evm_payload_signature";
/** It does not stop a repeat: the transfer may have been made in time. */
export const EXPIRED = "invalid_exact_evm_payload_authorization_valid_before";

/** Time for the transfer to reach a block. */
const MARGIN_S = 6n;

interface Asked {
  chainId: number;
  payTo: Hex;
  /** Absent where the amount is checked against a quote. */
  amountPico?: Pico;
}

/** All that can be told without the chain. */
export function faultIn(payment: Payment, asked: Asked, now: number): Fault | null {
  const { to, amountPico, validAfter, validBefore } = payment.authorization;
  const nowS = BigInt(unixSeconds(now));
  if (payment.scheme !== "exact") return "unsupported_scheme";
  if (payment.network !== networkOf(asked.chainId, payment.version)) return "invalid_network";
  if (to !== asked.payTo) return "invalid_exact_evm_payload_recipient_mismatch";
  if (amountPico === 0n || amountPico !== (asked.amountPico ?? amountPico))
    return "invalid_exact_evm_payload_authorization_value_mismatch";
  if (validAfter > nowS) return "invalid_exact_evm_payload_authorization_valid_after";
  if (validBefore < nowS + MARGIN_S) return EXPIRED;
  return null;
}
