/** The upper edges of the buckets. They are stored with the counts, so a change needs no migration. */
export const EDGES_MS = [
  25, 50, 100, 250, 500, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000, 120_000, 300_000,
];

/** Stands for the bucket that has no upper edge. */
export const BEYOND_MS = 1_000_000_000;

interface Bucket {
  edgeMs: number;
  calls: number;
}

export function edgeOf(ms: number): number {
  return EDGES_MS.find((edge) => ms <= edge) ?? BEYOND_MS;
}

/** As Prometheus's histogram_quantile has it: calls are taken to be spread evenly in their bucket. */
export function quantileMs(buckets: Bucket[], quantile: number): number | null {
  let rank = quantile * buckets.reduce((sum, { calls }) => sum + calls, 0);
  for (const { edgeMs, calls } of buckets.toSorted((a, b) => a.edgeMs - b.edgeMs)) {
    if (calls > 0 && rank <= calls) {
      const lowerMs = EDGES_MS.findLast((edge) => edge < edgeMs) ?? 0;
      return edgeMs === BEYOND_MS ? lowerMs : Math.round(lowerMs + ((edgeMs - lowerMs) * rank) / calls);
    }
    rank -= calls;
  }
  return null;
}
