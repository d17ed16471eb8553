// Markdown, so that a run can be pasted into docs/benchmark.md.
import { cpus, totalmem } from "node:os";

const fixed = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "-");

function table(headings, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [line(headings), line(headings.map(() => "---")), ...rows.map(line), ""].join("\n");
}

const range = ({ perSecond, least, most }) =>
  `${fixed(perSecond, 0)} (${fixed(least, 0)} to ${fixed(most, 0)})`;

export function heading({ rounds, seconds, stolen }) {
  return `${cpus().length} cores (${cpus()[0].model}), ${fixed(totalmem() / 2 ** 30, 0)} GB, Node ${process.version}. Median of ${rounds} rounds of ${seconds} s. The host took ${fixed(stolen * 100, 0)}% of the CPU time for other machines.\n`;
}

export function dialectReport(results) {
  const rows = results.map((run) => [
    run.client,
    run.dialect,
    range(run),
    fixed(run.workerdCpuMs, 2),
    fixed(run.perSecond / results[0].perSecond, 2),
  ]);
  return [
    "The same streams through Waybill, by dialect. The goal for a translated one is 0.70 of the first row:\n",
    table(["Client", "Provider", "calls/s (range)", "CPU ms a call in workerd", "Ratio"], rows),
  ].join("\n");
}

export function agentReport(results) {
  const rows = results.map((run) => [
    run.name,
    range(run),
    `${fixed(run.cpuMs, 2)} (${fixed(run.workerdCpuMs, 2)})`,
    fixed(run.perSecond / results[0].perSecond, 2),
  ]);
  return [
    "Whole replies under a full rulebook, after a week of calls. The goal is 0.85 of the first row:\n",
    table(["", "calls/s (range)", "CPU ms a call (in workerd)", "Ratio"], rows),
  ].join("\n");
}

export function gatewayReport(results) {
  const [direct, ...gateways] = results;
  const of = (name) => results.find((result) => result.name === name);
  const [waybill, bare, portkey] = ["Waybill", "Bare Worker", "Portkey"].map(of);
  const withWorkerd = (all, workerd, digits) =>
    fixed(all, digits) + (workerd ? ` (${fixed(workerd, digits)})` : "");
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

  const ratio = (scenario, other) => waybill[scenario].perSecond / other[scenario].perSecond;
  const goals = [
    ["Whole replies, against Portkey", "1.00 or more", ratio("whole", portkey), ratio("whole", portkey) >= 1],
    [
      "Whole replies, against the bare Worker",
      "0.35 or more",
      ratio("whole", bare),
      ratio("whole", bare) >= 0.35,
    ],
    ["Bursts, against the bare Worker", "0.35 or more", ratio("burst", bare), ratio("burst", bare) >= 0.35],
    ["Added at the median, ms", "under 4", added(waybill)[0], added(waybill)[0] < 4],
  ];

  return [
    "Whole replies, 32 connections:\n",
    throughput("whole"),
    "Streams of 200 events sent at once, 16 connections:\n",
    throughput("burst"),
    `One connection, ms added to the provider's own ${fixed(direct.single.p50, 2)} ms:\n`,
    table(
      ["", "p50", "p99", "first token, p50"],
      gateways.map((result) => [result.name, ...added(result).map((ms) => fixed(ms, 2))]),
    ),
    table(
      ["Goal", "Wanted", "Measured", ""],
      goals.map(([goal, wanted, value, met]) => [goal, wanted, fixed(value, 2), met ? "met" : "missed"]),
    ),
  ].join("\n");
}
