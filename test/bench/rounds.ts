import { flags } from "./flags.ts";
import { drive, percentile } from "./load.ts";
import { resourcesOf } from "./resources.ts";

export const rounds = Number(flags.rounds);
export const seconds = Number(flags.seconds);

export const SCENARIOS = {
  whole: { shape: "whole", connections: 32 },
  burst: { shape: "burst", connections: 16 },
  steady: { shape: "steady", connections: 100 },
  single: { shape: "whole", connections: 1 },
  paced: { shape: "paced", connections: 1 },
};

async function measure(target, scenario) {
  const before = resourcesOf(target.pid);
  const { samples, perSecond } = await drive(target, { seconds, ...scenario });
  // Waybill's ledger catches up now, so that the work counts as its own and slows nobody else.
  await target.operator?.request("POST", "/admin/jobs/journal-backstop/run");
  const after = resourcesOf(target.pid);
  const totals = samples.map(({ totalMs }) => totalMs);
  return {
    perSecond,
    p50: percentile(totals, 0.5),
    p99: percentile(totals, 0.99),
    firstTokenMs: percentile(
      samples.map(({ firstTokenMs }) => firstTokenMs),
      0.5,
    ),
    cpuMs: (after?.cpuMs - before?.cpuMs) / samples.length,
    workerdCpuMs: (after?.workerdCpuMs - before?.workerdCpuMs) / samples.length,
    memoryMb: after?.memoryMb,
    workerdMemoryMb: after?.workerdMemoryMb,
  };
}

function summarise(runs) {
  const median = (figure) => [
    figure,
    percentile(
      runs.map((run) => run[figure]),
      0.5,
    ),
  ];
  const rates = runs.map(({ perSecond }) => perSecond);
  return {
    ...Object.fromEntries(Object.keys(runs[0]).map(median)),
    least: Math.min(...rates),
    most: Math.max(...rates),
  };
}

/** Round 0 warms up. Targets take turns, so that a slow spell of the machine falls on them all. */
export async function inTurns(name, targets, scenario) {
  const runs = targets.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    console.error(`${name}: ${round === 0 ? "warming up" : `round ${round} of ${rounds}`}`);
    for (const [index, target] of targets.entries()) runs[index].push(await measure(target, scenario));
  }
  return runs.map((all) => summarise(all.slice(1)));
}

export async function expectReconciled({ operator }) {
  const { ok, mismatches } = await operator.request("GET", "/admin/reconcile");
  if (!ok) throw new Error(`The ledger does not reconcile: ${JSON.stringify(mismatches)}`);
}
