import type { Hex } from "../chain/values.ts";
import type { Pico } from "../money/pico.ts";

const WEI_A_COIN = 10n ** 18n;
/** For a coin's price that has moved, and for the fees that a rollup adds to gas. */
const BUFFER_PERCENT = 120n;

/** What a float is charged for gas, rounded up. */
export function gasCharge(spentWei: bigint, coinPico: Pico): Pico {
  const divisor = WEI_A_COIN * 100n;
  return (spentWei * coinPico * BUFFER_PERCENT + divisor - 1n) / divisor;
}

/**
 * Of what a payer signs, only the nonce can say whose float is meant. Otherwise anyone who saw an
 * authorization on its way to the treasury could hand it in for a float of their own.
 */
export function namesFloat(nonce: Hex, seller: Hex): boolean {
  return nonce.startsWith(seller);
}
