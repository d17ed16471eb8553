import { flags } from "./flags.ts";
import { atLeast, fixed, range, table, under, withWorkerd } from "./report.ts";
import { inTurns, SCENARIOS } from "./rounds.ts";
import { startBareWorker, startPortkey } from "./targets.ts";

function peer() {
  const headers = Object.fromEntries(flags["peer-header"].map((header) => header.split(/:\s*(.*)/, 2)));
  return { name: "Peer", url: flags["peer-url"].replace(/\/$/, ""), model: flags["peer-model"], headers };
}

export async function compareGateways({ provider, waybill, dir }) {
  const gateways = [
    await waybill(),
    await startBareWorker("Bare Worker", provider, dir),
    await startBareWorker("Reading Worker", provider, dir),
    await startPortkey(provider),
    ...(flags["peer-url"] ? [peer()] : []),
  ];
  const results = new Map([provider, ...gateways].map(({ name }) => [name, { name }]));
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    // The provider alone is only the baseline for latency.
    const targets = [...(scenario.connections === 1 ? [provider] : []), ...gateways];
    const figures = await inTurns(name, targets, scenario);
    for (const [index, figure] of figures.entries()) results.get(targets[index].name)[name] = figure;
  }
  return report([...results.values()]);
}

function report([direct, ...gateways]) {
  const [waybill, bare, , portkey] = gateways;
  const throughput = (scenario) =>
    table(
      ["", "calls/s (range)", "CPU ms a call (in workerd)", "memory MB (in workerd)"],
      gateways.map(({ name, [scenario]: run }) => [
        name,
        range(run),
        withWorkerd(run.cpuMs, run.workerdCpuMs, 2),
        withWorkerd(run.memoryMb, run.workerdMemoryMb, 0),
      ]),
    );
  const added = (result) => [
    result.single.p50 - direct.single.p50,
    result.single.p99 - direct.single.p99,
    result.paced.firstTokenMs - direct.paced.firstTokenMs,
  ];
  const ratio = (scenario, other, figure = "perSecond") =>
    waybill[scenario][figure] / other[scenario][figure];
  return {
    goals: [
      atLeast(1.5, "Whole replies, against Portkey", ratio("whole", portkey)),
      atLeast(0.5, "Whole replies, against the bare Worker", ratio("whole", bare)),
      atLeast(0.45, "Bursts, against the bare Worker", ratio("burst", bare)),
      under(1, "CPU for a paced stream, against Portkey", ratio("steady", portkey, "cpuMs")),
      under(3, "Added to the first token, ms", added(waybill)[2]),
      under(4, "Added to a whole reply, ms", added(waybill)[0]),
    ],
    sections: [
      "Whole replies, 32 connections:\n",
      throughput("whole"),
      "Bursts: streams of 200 events sent at once, 16 connections:\n",
      throughput("burst"),
      "Paced streams of 40 events, 25 ms apart, 100 connections:\n",
      throughput("steady"),
      `One connection, ms added to the provider's own ${fixed(direct.single.p50, 2)} ms:\n`,
      table(
        ["", "p50", "p99", "first token, p50"],
        gateways.map((result) => [result.name, ...added(result).map((ms) => fixed(ms, 2))]),
      ),
    ],
  };
}
