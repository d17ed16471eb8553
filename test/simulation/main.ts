import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { loadSubject } from "./load.ts";
import { simulate } from "./simulate.ts";

const options = { seed: { type: "string" }, operations: { type: "string", default: "1000000" } };
const { values } = parseArgs({ options });
const [seed, operations] = [
  Number(values.seed ?? Math.floor(Math.random() * 2 ** 31)),
  Number(values.operations),
];
if (!Number.isInteger(seed) || !Number.isInteger(operations)) {
  console.error("--seed and --operations take whole numbers.");
  process.exit(1);
}

console.log(`npm run simulate -- --seed ${seed} --operations ${operations}`);
const dir = mkdtempSync(join(tmpdir(), "waybill-simulation-"));
const postgres = await openEmbedded(join(dir, "postgres"));
try {
  console.log(await simulate({ makeSubject: await loadSubject(), postgres, seed, operations }));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await postgres.close();
  rmSync(dir, { recursive: true });
}
