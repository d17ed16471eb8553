import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { loadSubject } from "./load.ts";
import { simulate } from "./simulate.ts";

function readFlags() {
  const options = { seed: { type: "string" }, operations: { type: "string", default: "1000000" } };
  try {
    const { seed = String(Math.floor(Math.random() * 2 ** 31)), operations } = parseArgs({ options }).values;
    if (!/^-?\d+$/.test(seed)) throw new Error("--seed takes a whole number.");
    if (!Number.isInteger(Number(operations)) || Number(operations) < 1)
      throw new Error("--operations takes a whole number above zero.");
    return { seed: Number(seed), operations: Number(operations) };
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
}

const { seed, operations } = readFlags();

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
