import type { Generation } from "../calls/generation.ts";
import type { Pico } from "../money/pico.ts";

export interface Sums {
  calls: number;
  promptTokens: number;
  completionTokens: number;
  chargedPico: Pico;
  refundedPico: Pico;
  /** What the calls cost the operator, however their provider is paid. */
  costPico: Pico;
  /** The part of that which came under a provider's terms. */
  owedPico: Pico;
  royaltyPico: Pico;
}

/** A batch's discount and an uncovered amount lower only the charge, so the operator bears both. */
export function costToOperator({ byok, cached, providerCostPico }: Generation): Pico {
  return byok || cached ? 0n : providerCostPico;
}

export function marginOf({ chargedPico, refundedPico, costPico, royaltyPico }: Sums): Pico {
  return chargedPico - refundedPico - costPico - royaltyPico;
}
