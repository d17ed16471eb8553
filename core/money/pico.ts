/** An amount in units of 1e-12 USD. No float ever takes part in a sum. */
export type Pico = bigint;

const DECIMALS = 12;
const PICO_PER_USD = 10n ** BigInt(DECIMALS);
/** A trillion dollars: far above any real amount, and far below what the ledger's columns hold. */
const MAX_PICO = PICO_PER_USD * PICO_PER_USD;
const DECIMAL = /^(-?)(\d{1,30})(?:\.(\d{1,40}))?(?:[eE]([+-]?\d{1,2}))?$/;

type Rounding = "exact" | "up" | "down";

/** Reads a decimal USD amount. Null if it is not one, is out of range, or is inexact under "exact". */
export function parseUsd(text: string, rounding: Rounding = "exact"): Pico | null {
  const match = DECIMAL.exec(text);
  if (!match) return null;
  const [, sign, whole = "", fraction = "", exponent = "0"] = match;
  const digits = BigInt(whole + fraction);
  const shift = DECIMALS + Number(exponent) - fraction.length;
  const divisor = 10n ** BigInt(Math.max(-shift, 0));
  const isExact = digits % divisor === 0n;
  if (!isExact && rounding === "exact") return null;
  const roundedUp = !isExact && rounding === "up" ? 1n : 0n;
  const pico = (digits * 10n ** BigInt(Math.max(shift, 0))) / divisor + roundedUp;
  if (pico > MAX_PICO) return null;
  return sign ? -pico : pico;
}

/** The shortest exact decimal, never in exponent form. */
export function formatUsd(pico: Pico): string {
  const size = pico < 0n ? -pico : pico;
  const fraction = (size % PICO_PER_USD).toString().padStart(DECIMALS, "0").replace(/0+$/, "");
  return `${pico < 0n ? "-" : ""}${size / PICO_PER_USD}${fraction ? `.${fraction}` : ""}`;
}

/** For the fields that OpenRouter's shapes make a JSON number. Output only. */
export function usdNumber(pico: Pico): number {
  return Number(formatUsd(pico));
}

export function sumPico(values: readonly Pico[]): Pico {
  return values.reduce((sum, value) => sum + value, 0n);
}

export function maxPico(first: Pico, ...rest: Pico[]): Pico {
  let most = first;
  for (const pico of rest) if (pico > most) most = pico;
  return most;
}

export function minPico(first: Pico, ...rest: Pico[]): Pico {
  let least = first;
  for (const pico of rest) if (pico < least) least = pico;
  return least;
}
