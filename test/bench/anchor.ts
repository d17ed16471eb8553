// How anchoring's time and memory, and the time to serve a proof, grow with the number of receipts.
// Numbers as arguments replace the sizes. With --collect, garbage is collected before each sample of memory.
// BENCH_DATABASE_URL names an empty database to fill, instead of the embedded one.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { openServer } from "../../cli/postgres/server.ts";
import { copiesOf, copyId } from "../support/anchors.ts";
import { freePort } from "../support/processes.ts";
import { startProvider } from "../support/provider.ts";
import { secondsOf, watcherOf } from "./memory.ts";
import { model, withStack } from "./stack.ts";

const given = process.argv.slice(2).map(Number).filter(Boolean);
// The last shows what a history does to the first.
const SIZES = given.length > 0 ? given : [10_000, 100_000, 10_000];
const PROOFS = 101;

const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const serverUrl = process.env.BENCH_DATABASE_URL;
const database = await (serverUrl ? openServer(serverUrl) : openEmbedded(join(dataDir, "postgres")));
const provider = await startProvider();
const inspectorPort = await freePort();

async function medianProofMs(account, first, count) {
  const times = [];
  for (let at = 0; at < PROOFS; at++) {
    const id = copyId(first + Math.floor((at * count) / PROOFS));
    times.push(await secondsOf(() => account.data("GET", `/api/v1/receipts/${id}/proof`)));
  }
  return 1000 * times.sort((a, b) => a - b)[Math.floor(PROOFS / 2)];
}

async function measure(account, admin) {
  const anchor = async (expected) => {
    const { counts } = await admin.data("POST", "/admin/jobs/anchor/run");
    if (counts.receipts !== expected) throw new Error(JSON.stringify(counts));
  };
  const { id } = await account.chat(model);
  await anchor(1);
  const { watch, close } = await watcherOf(inspectorPort);
  await watch("idle", () => sleep(100));
  let first = 0;
  for (const count of SIZES) {
    await database.run([{ query: copiesOf(id, first, count), params: [] }]);
    // The embedded database blocks this process, which must now notice the connections that timed out.
    await sleep(200);
    await watch(`${count} receipts, after ${first}`, () => anchor(count));
    console.log(`  a proof: ${(await medianProofMs(account, first, count)).toFixed(1)} ms`);
    first += count;
  }
  close();
}

try {
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
  await withStack({ dataDir, database, inspectorPort }, provider, measure);
} finally {
  await provider.close();
  await database.close();
  rmSync(dataDir, { recursive: true, force: true });
}
