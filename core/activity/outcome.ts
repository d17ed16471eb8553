export const OUTCOMES = ["complete", "cancelled", "broken", "unserved"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** The same rule as `call_outcome` in Postgres, which the sums and the index use. */
export function outcomeOf(call: { provider: string | null; complete: boolean; cancelled: boolean }): Outcome {
  if (call.provider === null) return "unserved";
  if (call.complete) return "complete";
  return call.cancelled ? "cancelled" : "broken";
}
