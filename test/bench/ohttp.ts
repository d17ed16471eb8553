// What Oblivious HTTP adds to the time of a call. A number as an argument replaces the count of calls.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { obliviousFetch } from "../../sdk/oblivious-fetch.ts";
import { HELLO } from "../support/client.ts";
import { startGroup } from "../support/processes.ts";
import { model, withStack } from "./stack.ts";

const CALLS = Number(process.argv[2] ?? 2000);
const WARM_UP = 1000;
const GOAL_MS = 3;

const groups = [];

async function started(args, env) {
  const group = startGroup(process.execPath, args, { env });
  groups.push(group);
  return JSON.parse(await group.lineMatching(/^\{/));
}

/** Until the last byte of a whole reply, or the first token of a stream. */
async function timeOf(send, account, stream) {
  const body = JSON.stringify({ model, stream, messages: [...HELLO, { role: "user", content: "paced" }] });
  const headers = { authorization: `Bearer ${account.key}`, "content-type": "application/json" };
  const start = performance.now();
  const reply = await send(`${account.url}/v1/chat/completions`, { method: "POST", headers, body });
  let firstToken = null;
  let text = "";
  for await (const piece of reply.body) {
    text += Buffer.from(piece);
    if (text.includes(" word")) firstToken ??= performance.now();
  }
  const end = stream ? firstToken : performance.now();
  if (!reply.ok || end === null) throw new Error(text);
  return end - start;
}

/** The ways take turns call by call, each going first as often, so that they meet the same noise. */
async function quantilesOf(ways, account, stream, calls) {
  const times = ways.map(() => []);
  for (let call = 0; call < calls; call++) {
    for (let turn = 0; turn < ways.length; turn++) {
      const way = (call + turn) % ways.length;
      times[way].push(await timeOf(ways[way].send, account, stream));
    }
  }
  const at = (sorted, share) => sorted[Math.floor(sorted.length * share)];
  return times.map((each) => each.sort((a, b) => a - b)).map((each) => [at(each, 0.5), at(each, 0.99)]);
}

async function measure(account, admin) {
  const { key } = await admin.data("POST", "/admin/relays", { name: "bench", rpm: 60_000 });
  const flags = ["--gateway", account.url, "--port", "0", "--json"];
  const relay = await started(["cli/bin.mjs", "relay", ...flags], { WAYBILL_RELAY_KEY: key });
  const ways = [
    { name: "Plain", send: fetch },
    {
      name: "Oblivious HTTP, straight to the gateway",
      send: obliviousFetch({ relay: account.url + GATEWAY_PATH }),
    },
    { name: "Oblivious HTTP, through `waybill relay`", send: obliviousFetch({ relay: relay.url }) },
  ];
  await quantilesOf(ways, account, false, WARM_UP);
  const whole = await quantilesOf(ways, account, false, CALLS);
  const streamed = await quantilesOf(ways, account, true, CALLS / 10);

  console.log(
    `${cpus().length} cores (${cpus()[0].model}), Node ${process.version}, load ${loadavg()[0].toFixed(1)}. ${CALLS} whole replies and ${CALLS / 10} streams each way, one at a time, in ms.\n`,
  );
  console.log(
    `| | p50 | p99 | added, p50 | added to the first token, p50 | under ${GOAL_MS} added |\n${"| --- ".repeat(6)}|`,
  );
  for (const [way, { name }] of ways.entries()) {
    const added = [whole, streamed].map((run) => run[way][0] - run[0][0]);
    const cells = [...whole[way], ...added].map((ms) => ms.toFixed(2));
    console.log(
      `| ${[name, ...cells, way === 0 ? "" : added[0] < GOAL_MS ? "met" : "missed"].join(" | ")} |`,
    );
  }
}

const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
// Also after Ctrl-C, which does not reach other process groups.
process.on("exit", () => {
  for (const group of groups) group.signal();
  rmSync(dataDir, { recursive: true, force: true });
});
try {
  const provider = await started(["--import", "tsx", "test/bench/provider.ts", "0"]);
  const variables = { OHTTP_ADDRESS_RPM: "1000000" };
  await withStack({ dataDir, variables }, { url: `${provider.url}/v1` }, measure);
} finally {
  await Promise.all(groups.map((group) => group.signal()));
}
