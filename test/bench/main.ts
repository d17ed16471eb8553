// `npm run bench`. docs/benchmark.md has the method and the current figures.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compareAgents } from "./agents.ts";
import { compareDialects } from "./dialects.ts";
import { flags } from "./flags.ts";
import { compareGateways } from "./gateways.ts";
import { compareHistories, compareKeys, comparePrompts } from "./growth.ts";
import { measureDistance, measurePrice } from "./platform.ts";
import { heading, table } from "./report.ts";
import { machineTicks } from "./resources.ts";
import { expectReconciled, rounds, seconds } from "./rounds.ts";
import { measureStartup } from "./startup.ts";
import { groups, startProvider, startWaybill } from "./targets.ts";

const PARTS = {
  startup: measureStartup,
  gateways: compareGateways,
  dialects: compareDialects,
  prompts: comparePrompts,
  keys: compareKeys,
  agents: compareAgents,
  history: compareHistories,
  price: measurePrice,
  distance: measureDistance,
};

async function main(dir) {
  const names = flags.only?.split(",") ?? Object.keys(PARTS);
  if (!names.every((name) => PARTS[name])) throw new Error(`--only takes ${Object.keys(PARTS).join(", ")}.`);
  const provider = await startProvider(flags["provider-port"]);
  let shared = null;
  const waybill = () => {
    shared ??= startWaybill(provider, dir, flags["database-url"]);
    return shared;
  };
  const before = machineTicks();
  const reports = [];
  for (const name of names) reports.push(await PARTS[name]({ provider, waybill, dir }));

  if (shared) await expectReconciled(await shared);
  const after = machineTicks();
  const stolen = (after.stolen - before.stolen) / (after.all - before.all);
  const goals = table(
    ["Goal", "Wanted", "Measured", ""],
    reports.flatMap(({ goals = [] }) => goals),
  );
  console.log(
    [heading({ rounds, seconds, stolen }), goals, ...reports.flatMap(({ sections }) => sections)].join("\n"),
  );
}

const dir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const cleanUp = async () => {
  await Promise.all(groups.map((group) => group.signal()));
  rmSync(dir, { recursive: true, force: true });
};
process.on("SIGINT", () => cleanUp().then(() => process.exit(130)));
await main(dir).finally(cleanUp);
