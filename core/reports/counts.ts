/** How many there were of each kind. */
export type Counts = Record<string, number>;

export function addCounts(all: Counts[]): Counts {
  const sums: Counts = {};
  for (const counts of all)
    for (const [kind, count] of Object.entries(counts)) sums[kind] = (sums[kind] ?? 0) + count;
  return sums;
}

export function totalOf(counts: Counts): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

/** Step n has the times above 1.1^(n-1) ms, up to 1.1^n. The same scale as `time_step` in Postgres. */
const STEP = 1.1;

/** By nearest rank. Each is the middle of its step, and so within 5% of a time that was measured. */
export function percentilesOf(steps: Counts) {
  const calls = totalOf(steps);
  if (calls === 0) return null;
  const rising = Object.entries(steps).sort(([a], [b]) => Number(a) - Number(b));
  const at = (percent: number) => {
    let left = Math.ceil((calls * percent) / 100);
    for (const [step, count] of rising) {
      left -= count;
      if (left <= 0) return Math.round(STEP ** (Number(step) - 0.5));
    }
    return 0;
  };
  return { calls, p50: at(50), p90: at(90), p95: at(95), p99: at(99) };
}
