// Mixed traffic on the real stack, through failures. docs/soak.md says what it checks.
import { parseArgs } from "node:util";
import { soak } from "./soak.ts";

const MAX_FAULTS_SHOWN = 30;

const { values } = parseArgs({
  options: { minutes: { type: "string", default: "10" }, seed: { type: "string", default: "1" } },
});
const [minutes, seed] = [Number(values.minutes), Number(values.seed)];
if (!(minutes >= 0.25 && minutes < Infinity) || !Number.isInteger(seed)) {
  console.error("--minutes must be a number from 0.25 up, and --seed a whole number.");
  process.exit(2);
}
// Without a handler, a signal ends the process before it has stopped its servers.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const { faults, counts, growthMb } = await soak({ minutes, seed, say: console.log });
console.log(`
Calls: ${counts.served} served, ${counts.broken} broken off, ${counts.refused} refused, ${counts.cancelled} cancelled, ${counts.cut} cut by a kill.
Batch lines: ${counts.lines}. Charges: ${counts.charges}. Memory grew by ${growthMb.toFixed(2)} MB.
${faults.length === 0 ? "No faults." : `${faults.length} faults, with --seed ${seed}:`}`);
for (const fault of faults.slice(0, MAX_FAULTS_SHOWN)) console.log(`  ${fault}`);
process.exitCode = faults.length === 0 ? 0 : 1;
