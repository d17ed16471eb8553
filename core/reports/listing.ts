/** A report lists this many models or offers, and its totals have them all. */
export const MAX_LISTED = 100;

/** By model and then provider, so that rows which tie are always in one order. */
export function inOfferOrder<Row extends { model: string; provider: string }>(rows: Row[]): Row[] {
  return rows.toSorted((a, b) => `${a.model} ${a.provider}`.localeCompare(`${b.model} ${b.provider}`));
}
