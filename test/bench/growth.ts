// Whether a call costs more as its prompt, its account or the history grows.
import { join } from "node:path";
import { clientOf } from "../support/client.ts";
import { drive } from "./load.ts";
import { comparison, under } from "./report.ts";
import { expectReconciled, inTurns, SCENARIOS } from "./rounds.ts";
import { startWaybill } from "./targets.ts";

/** What still counts as no growth, on a machine whose rounds differ by a tenth or more. */
const SLACK = 1.2;

async function compare(title, targets, scenario, goal, factor = 1) {
  const figures = await inTurns(goal, targets, scenario);
  return {
    goals: [under(factor * SLACK, goal, figures.at(-1).cpuMs / figures[0].cpuMs)],
    sections: [`${title}:\n`, comparison(targets, figures)],
  };
}

export async function comparePrompts({ waybill }) {
  const gateway = await waybill();
  const targets = [
    { ...gateway, name: "100 KB", promptBytes: 100_000 },
    { ...gateway, name: "1 MB", promptBytes: 1_000_000 },
  ];
  const scenario = { shape: "whole", connections: 4 };
  const title = "Whole replies by the size of the prompt, 4 connections";
  return compare(title, targets, scenario, "CPU for a prompt of 1 MB, against 100 KB", 10);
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

/** Two stacks, each filled by real calls. The rounds are short, since they add to the history. */
export async function compareHistories({ provider, dir }) {
  const targets = [];
  for (const calls of [10_000, 100_000]) {
    const name = `From ${calls.toLocaleString("en")}`;
    console.error(`history: making ${calls} calls`);
    const target = { ...(await startWaybill(provider, join(dir, name))), name };
    await drive(target, { ...SCENARIOS.whole, calls });
    await expectReconciled(target);
    targets.push(target);
  }
  const scenario = { ...SCENARIOS.whole, seconds: Infinity, calls: 1500 };
  const title = "Whole replies by the calls already stored, in rounds of 1,500";
  const report = await compare(title, targets, scenario, "CPU with 100,000 calls stored, against 10,000");
  await Promise.all(targets.map(({ stop }) => stop()));
  return report;
}
