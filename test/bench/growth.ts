// Whether a call costs more as its prompt, its account or the history grows.
import { join } from "node:path";
import { clientOf } from "../support/client.ts";
import { drive } from "./load.ts";
import { comparison, under } from "./report.ts";
import { expectReconciled, inTurns, rounds, SCENARIOS } from "./rounds.ts";
import { startWaybill } from "./targets.ts";

/** What still counts as no growth, on a machine whose rounds differ by a tenth or more. */
const SLACK = 1.2;

const lastToFirst = (costs) => costs.at(-1) / costs[0];

async function compare(title, targets, scenario, goal, { times = 1, growthOf = lastToFirst } = {}) {
  const figures = await inTurns(goal, targets, scenario);
  return {
    goals: [under(times * SLACK, goal, growthOf(figures.map(({ cpuMs }) => cpuMs)))],
    sections: [`${title}:\n`, comparison(targets, figures)],
  };
}

export async function comparePrompts({ waybill }) {
  const gateway = await waybill();
  const targets = [
    { ...gateway, name: "One line" },
    { ...gateway, name: "100 KB", promptBytes: 100_000 },
    { ...gateway, name: "1 MB", promptBytes: 1_000_000 },
  ];
  const scenario = { shape: "whole", connections: 4 };
  const title = "Whole replies by the size of the prompt, 4 connections";
  const growthOf = ([least, small, large]) => (large - least) / (small - least);
  return compare(title, targets, scenario, "CPU that a prompt of 1 MB adds, against 100 KB", {
    times: 10,
    growthOf,
  });
}

export async function compareKeys({ waybill }) {
  const gateway = await waybill();
  const targets = [];
  for (const count of [10, 1000]) {
    const { key } = await gateway.operator.request("POST", "/admin/accounts", { credit_usd: "100000" });
    const owner = clientOf(new URL(gateway.url).origin, key);
    const keys = [];
    while (keys.length < count) keys.push((await owner.newKey({ limit: 1000 })).key);
    for (const used of new Set([10, count])) {
      const name = `${count.toLocaleString("en")} keys, ${used === count ? "all" : used} in use`;
      targets.push({ ...gateway, name, keys: keys.slice(0, used) });
    }
  }
  const title = "Whole replies for one account, whose keys each have a limit and take turns";
  return compare(title, targets, SCENARIOS.whole, "CPU with 1,000 keys in use, against 10");
}

/** Two stacks, each filled by real calls. The rounds add to the history, so they are short and begin early. */
export async function compareHistories({ provider, dir }) {
  const scenario = { ...SCENARIOS.whole, seconds: Infinity, calls: 1500 };
  const targets = [];
  for (const stored of [10_000, 100_000]) {
    const name = `About ${stored.toLocaleString("en")}`;
    console.error(`history: making ${stored} calls`);
    const filled = await startWaybill(provider, join(dir, name));
    await drive(filled, { ...SCENARIOS.whole, calls: stored - (1 + rounds / 2) * scenario.calls });
    await expectReconciled(filled);
    // A new process, or the longer filling would have warmed it more.
    await filled.stop("SIGTERM");
    targets.push({ ...(await startWaybill(provider, join(dir, name))), name, headers: filled.headers });
  }
  const title = "Whole replies by the calls already stored, in rounds of 1,500 on new processes";
  const report = await compare(title, targets, scenario, "CPU with 100,000 calls stored, against 10,000");
  await Promise.all(targets.map(({ stop }) => stop()));
  return report;
}
