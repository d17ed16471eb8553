// `npm run bench`. docs/benchmark.md has the method and the current figures.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startAgentTargets } from "./agents.ts";
import { drive, percentile } from "./load.ts";
import { modelOf, PAIRINGS } from "./pairings.ts";
import { agentReport, dialectReport, gatewayReport, heading } from "./report.ts";
import { machineTicks, resourcesOf } from "./resources.ts";
import { groups, startBareWorker, startPortkey, startProvider, startWaybill } from "./targets.ts";

const { values: flags } = parseArgs({
  options: {
    rounds: { type: "string", default: "5" },
    seconds: { type: "string", default: "4" },
    only: { type: "string" },
    "database-url": { type: "string" },
    "provider-port": { type: "string", default: "0" },
    "peer-url": { type: "string" },
    "peer-model": { type: "string", default: "bench" },
    "peer-header": { type: "string", multiple: true, default: [] },
  },
});
const rounds = Number(flags.rounds);
const seconds = Number(flags.seconds);

const SCENARIOS = {
  whole: { shape: "whole", connections: 32 },
  burst: { shape: "burst", connections: 16 },
  single: { shape: "whole", connections: 1 },
  paced: { shape: "paced", connections: 1 },
};

async function measure(target, scenario) {
  const before = resourcesOf(target.pid);
  const { samples, perSecond } = await drive(target, { ...scenario, seconds });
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

function peer() {
  const headers = Object.fromEntries(flags["peer-header"].map((header) => header.split(/:\s*(.*)/, 2)));
  return { name: "Peer", url: flags["peer-url"].replace(/\/$/, ""), model: flags["peer-model"], headers };
}

/** Round 0 warms up. Targets take turns, so that a slow spell of the machine falls on them all. */
async function inTurns(name, targets, scenario) {
  const runs = targets.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    console.error(`${name}: ${round === 0 ? "warming up" : `round ${round} of ${rounds}`}`);
    for (const [index, target] of targets.entries()) runs[index].push(await measure(target, scenario));
  }
  return runs.map((all) => summarise(all.slice(1)));
}

async function compareGateways(provider, waybill, dir) {
  const gateways = [waybill, await startBareWorker(provider, dir), await startPortkey(provider)];
  const targets = [provider, ...gateways, ...(flags["peer-url"] ? [peer()] : [])];
  const results = targets.map(({ name }) => ({ name }));
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    // The provider alone is only the baseline for latency.
    const first = scenario.connections === 1 ? 0 : 1;
    const figures = await inTurns(name, targets.slice(first), scenario);
    for (const [index, figure] of figures.entries()) results[first + index][name] = figure;
  }
  return gatewayReport(results);
}

async function compareDialects(_provider, waybill) {
  const targets = PAIRINGS.map(({ client, dialect }) => ({ ...waybill, client, model: modelOf(dialect) }));
  const figures = await inTurns("translated", targets, SCENARIOS.burst);
  return dialectReport(PAIRINGS.map((pairing, index) => ({ ...pairing, ...figures[index] })));
}

async function compareAgents(provider, _waybill, dir) {
  const targets = await startAgentTargets(provider, dir);
  const figures = await inTurns("agents", targets, SCENARIOS.whole);
  await expectReconciled(targets[0]);
  return agentReport(targets.map(({ name }, index) => ({ name, ...figures[index] })));
}

async function expectReconciled({ operator }) {
  const { ok, mismatches } = await operator.request("GET", "/admin/reconcile");
  if (!ok) throw new Error(`The ledger does not reconcile: ${JSON.stringify(mismatches)}`);
}

const PARTS = { gateways: compareGateways, dialects: compareDialects, agents: compareAgents };

async function main(dir) {
  if (flags.only && !PARTS[flags.only]) throw new Error(`--only takes ${Object.keys(PARTS).join(" or ")}.`);
  const provider = await startProvider(flags["provider-port"]);
  const waybill = await startWaybill(provider, dir, flags["database-url"]);
  const before = machineTicks();
  const reports = [];
  for (const part of flags.only ? [PARTS[flags.only]] : Object.values(PARTS)) {
    reports.push(await part(provider, waybill, dir));
  }

  await expectReconciled(waybill);
  const after = machineTicks();
  const stolen = (after.stolen - before.stolen) / (after.all - before.all);
  console.log([heading({ rounds, seconds, stolen }), ...reports].join("\n"));
}

const dir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const cleanUp = async () => {
  await Promise.all(groups.map((group) => group.signal()));
  rmSync(dir, { recursive: true, force: true });
};
process.on("SIGINT", () => cleanUp().then(() => process.exit(130)));
await main(dir).finally(cleanUp);
