// Markdown, so that a run can be pasted into docs/benchmark.md.
import { cpus, totalmem } from "node:os";

export const fixed = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "-");

export function table(headings, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [line(headings), line(headings.map(() => "---")), ...rows.map(line), ""].join("\n");
}

export const range = ({ perSecond, least, most }) =>
  `${fixed(perSecond, 0)} (${fixed(least, 0)} to ${fixed(most, 0)})`;

export const withWorkerd = (all, workerd, digits) =>
  fixed(all, digits) + (workerd ? ` (${fixed(workerd, digits)})` : "");

const goal = (name, wanted, value, isMet) => [name, wanted, fixed(value, 2), isMet ? "met" : "missed"];
export const atLeast = (least, name, value) => goal(name, `${least} or more`, value, value >= least);
export const under = (most, name, value) => goal(name, `under ${most}`, value, value < most);

/** Each target's speed and cost, beside the first one's. */
export function comparison(targets, figures) {
  const rows = figures.map((run, index) => [
    targets[index].name,
    range(run),
    withWorkerd(run.cpuMs, run.workerdCpuMs, 2),
    fixed(run.perSecond / figures[0].perSecond, 2),
  ]);
  return table(["", "calls/s (range)", "CPU ms a call (in workerd)", "Ratio"], rows);
}

export function heading({ rounds, seconds, stolen }) {
  return `${cpus().length} cores (${cpus()[0].model}), ${fixed(totalmem() / 2 ** 30, 0)} GB, Node ${process.version}. Median of ${rounds} rounds of ${seconds} s. The host took ${fixed(stolen * 100, 0)}% of the CPU time for other machines.\n`;
}
