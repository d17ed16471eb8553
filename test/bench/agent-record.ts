// What an agent's events add to a shipment, and the time of each read of a long record, on a PostgreSQL server of its
// own. PG_BIN is the folder of its programs. An argument replaces the 200 shipments, half of which are an agent's.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { openServer } from "../../cli/postgres/server.ts";
import { TEMPLATES } from "../../core/agents/templates.ts";
import { DAY_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import { entryOf } from "../support/activity.ts";
import { ownServer } from "../support/postgres.ts";
import { startProvider } from "../support/provider.ts";
import { secondsOf } from "./memory.ts";
import { withStack } from "./stack.ts";

const [SHIPMENTS = 200] = process.argv.slice(2).map(Number);
const [CALLS, ROUNDS, MODEL] = [1000, 3, "anthropic/claude-sonnet-4.5"];
const START = Date.now() - 7 * DAY_MS;

const server = await ownServer();
server.create();
const database = await openServer(server.url);
const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const provider = await startProvider();

const sql = async (query) => (await database.run([{ query, params: [] }]))[0].rows;
const medianMs = (seconds) => (1000 * seconds.toSorted((a, b) => a - b)[seconds.length >> 1]).toFixed(0);

/** The two entries of a call. They are numbered past any that the account's object will make. */
function callOf(number, key, isRuled) {
  const at = START + Math.floor((number / (SHIPMENTS * CALLS)) * 7 * DAY_MS);
  const id = `gen-${number.toString(16).padStart(32, "0")}`;
  const intent = {
    kind: "call",
    models: [MODEL],
    lane: "public",
    tools: null,
    outputTokens: 4096,
    costPico: 10n ** 10n,
  };
  const ruling = { id, line: key, keyHash: key, sha256: key, intent, decision: "allow", reasons: [] };
  const seq = 1000 + 2 * number;
  const call = { id, at: at + 1, key, model: MODEL, provider: "bench", outcome: "complete", pico: 1n };
  return [
    { seq, at, change: { type: "hold_opened", ruling: isRuled ? ruling : undefined } },
    entryOf(seq + 1, call),
  ];
}

async function timeShipments(accountId, agent, plain) {
  const bridge = await startNeonBridge(database);
  const db = connect(bridge.connectionString, `${bridge.url}/sql`);
  const times = [[], []];
  for (let turn = 0; turn < SHIPMENTS; turn++) {
    const isRuled = turn % 2 === 1;
    const calls = Array.from({ length: CALLS }, (_, n) =>
      callOf(turn * CALLS + n, isRuled ? agent : plain, isRuled),
    );
    times[turn % 2].push(await secondsOf(() => shipEntries(db, accountId, calls.flat())));
  }
  await bridge.close();
  await sql("analyze");
  const [[events, bytes]] = await sql(
    "select count(*), pg_total_relation_size('agent_events') / count(*) from agent_events",
  );
  console.log(
    `A shipment of ${CALLS} calls: ${medianMs(times[0])} ms, and ${medianMs(times[1])} ms with their events.`,
  );
  console.log(`${events} events, of ${bytes} bytes each with their indexes.\n`);
}

async function measure(account) {
  const [[version]] = await sql("select current_setting('server_version')");
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, PostgreSQL ${version}`);
  const [agent, plain] = [await account.newKey(), await account.newKey()];
  const path = `/api/v1/agents/${agent.hash}`;
  await account.data("GET", `${path}/events`);
  await timeShipments((await account.data("GET", "/api/v1/key")).workspace_id, agent.hash, plain.hash);
  await account.data("PUT", `${path}/policy`, {});
  const policy = Object.values(TEMPLATES).at(-1).rulebook;
  for (const [method, name, body] of [
    ["GET", "events"],
    ["GET", "activity"],
    ["GET", "activity?only=refusals"],
    ["POST", "replay", { policy }],
    ["GET", "standing"],
    ["POST", "track-records", {}],
  ]) {
    const times = [];
    while (times.length < ROUNDS)
      times.push(await secondsOf(() => account.data(method, `${path}/${name}`, body)));
    console.log(`| ${name} | ${medianMs(times)} ms |`);
  }
  console.log(`\nLoad average: ${loadavg()[0].toFixed(1)}`);
}

try {
  await withStack({ dataDir, database }, provider, measure);
} finally {
  await provider.close();
  await database.close();
  server.remove();
  rmSync(dataDir, { recursive: true, force: true });
}
