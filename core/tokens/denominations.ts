import type { Pico } from "../money/pico.ts";

/** About $0.00000026. */
export const SMALLEST_PICO = 1n << 18n;
/** About $4.40. */
export const LARGEST_PICO = 1n << 42n;

/** Each power of two from the smallest to the largest, in that order. */
export const DENOMINATIONS: readonly Pico[] = Array.from(
  { length: 25 },
  (_, step) => SMALLEST_PICO << BigInt(step),
);

/** The fewest tokens for an amount, largest first. What is below the smallest is left out. */
export function splitAmount(amountPico: Pico): Pico[] {
  const largest = Array<Pico>(Number(amountPico / LARGEST_PICO)).fill(LARGEST_PICO);
  const rest = amountPico % LARGEST_PICO;
  return [...largest, ...DENOMINATIONS.filter((value) => (rest & value) !== 0n).reverse()];
}

/**
 * The values to ask for, largest first, so that any remainder of a set can be given back, even the
 * whole of it. They depend on the set's value alone, and so tell nothing more about the wallet.
 */
export function changeValuesFor(setPico: Pico): Pico[] {
  const largest = Array<Pico>(Number(setPico / LARGEST_PICO)).fill(LARGEST_PICO);
  return [...largest, ...DENOMINATIONS.filter((value) => value <= setPico && value < LARGEST_PICO).reverse()];
}

/** Which of the values asked for make up the change, and what is left over. With powers of two, largest first is best. */
export function pickChange(asked: readonly Pico[], owedPico: Pico): { picked: boolean[]; roundedPico: Pico } {
  const picked = asked.map(() => false);
  let leftPico = owedPico;
  for (const [index, value] of [...asked.entries()].sort(([, one], [, other]) => Number(other - one))) {
    if (value > leftPico) continue;
    picked[index] = true;
    leftPico -= value;
  }
  return { picked, roundedPico: leftPico };
}
