// The time of each request for activity, insights or a report, through the Worker, for one account with a million calls on a
// PostgreSQL server of its own. PG_BIN is the folder of its programs. Arguments replace the million, and the 90 days.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { getTableColumns } from "drizzle-orm";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { openServer } from "../../cli/postgres/server.ts";
import { DAY_MS, dayOf, isoTime } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import { generations } from "../../db/schema/calls.ts";
import { entryOf } from "../support/activity.ts";
import { ownServer } from "../support/postgres.ts";
import { startProvider } from "../support/provider.ts";
import { newCallId } from "../support/statements.ts";
import { secondsOf } from "./memory.ts";
import { model, withStack } from "./stack.ts";

const [CALLS = 1_000_000, DAYS = 90] = process.argv.slice(2).map(Number);
const [KEYS, MODELS, PROVIDERS, APPS] = [50, 12, 4, 20];
const [ROUNDS, SHIPMENT] = [9, 1000];
const NOW = Date.now();

const server = await ownServer();
server.create();
const database = await openServer(server.url);
const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
const provider = await startProvider();

const sql = async (query) => (await database.run([{ query, params: [] }]))[0].rows;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const hashOf = (number) => String(number).padStart(64, "0");

/** Copies of a real call. A few keys and models have most of them, and no key but the first uses the first model. */
async function load(id, ownHash) {
  const modelId =
    "case when n % 100000 = 1 then 'acme/rare' when m = 0 and k > 0 then 'acme/1' else 'acme/' || m end";
  const attempt = (shift, code) => `jsonb_build_array(jsonb_build_object('model', ${modelId}, 'code', ${code},
    'provider', 'provider-' || (m + ${shift}) % ${PROVIDERS}, 'status', 200, 'durationMs', (200 * 300 ^ t)::int))`;
  const own = {
    id: "'gen-' || lpad(to_hex(n), 12, '0') || left(md5(n::text), 20)",
    created_at: `date_trunc('milliseconds', '${isoTime(NOW)}'::timestamptz - (1 - n / ${CALLS}.0) * interval '${DAYS} days')`,
    key_hash: `case when k = 1 then '${ownHash}' else lpad(k::text, 64, '0') end`,
    model: modelId,
    provider: `case when o >= 0.02 then 'provider-' || (m + (p < 0.1)::int) % ${PROVIDERS} end`,
    lane: "case when m = 3 then 'attested' else 'public' end",
    complete: "o >= 0.04",
    cancelled: "o >= 0.021 and o < 0.04",
    app_id: `lpad(((k + m % 2) % ${APPS})::text, 24, '0')`,
    // Times are spread from 0.2 s to a minute, and one call in ten is a fallback's.
    first_token_ms: "case when n % 2 = 0 and o >= 0.02 then (100 * 30 ^ t)::int end",
    attempts: `case when p < 0.1 then ${attempt(0, "'server_error'")} else '[]' end
      || ${attempt("(p < 0.1)::int", "case when o < 0.021 then 'timeout' when o < 0.04 then 'caller_left' else 'ok' end")}`,
  };
  await sql(`insert into apps select account_id, lpad(n::text, 24, '0'), null, 'App ' || n, false, now()
    from generations, generate_series(0, ${APPS - 1}) as n`);
  const columns = Object.values(getTableColumns(generations)).map(({ name }) => name);
  for (let first = 1; first <= CALLS; first += 50_000)
    await sql(`insert into generations (${columns}) select ${columns.map((name) => own[name] ?? name)}
      from generations, (select setseed(${first / CALLS})) as seed, (
        select n, floor(random() ^ 3 * ${KEYS})::int as k, floor(random() ^ 2 * ${MODELS})::int as m, random() as o,
               random() as p, random() as t
        from generate_series(${first}, ${Math.min(first + 49_999, CALLS)}) as n) as drawn
      where id = '${id}'`);
  await sql(`insert into ledger (account_id, seq, kind, amount_pico, generation_id, key_hash, created_at)
    select account_id, row_number() over (order by created_at) - 1e9, 'charge', -cost_pico, id, key_hash, created_at
    from generations where provider like 'provider-%'`);
  await sql("analyze");
}

function requestsOf(account, inference, teamId) {
  const middle = NOW - (DAYS / 2) * DAY_MS;
  const cursor = `cursor=${middle}_${newCallId()}`;
  const activity = {
    "No filter": "limit=100",
    "No filter, from the middle": cursor,
    "One day": `from=${dayOf(middle)}&to=${dayOf(middle)}`,
    "The busiest key": `key=${hashOf(0)}`,
    "A model with one call in 100,000": "model=acme/rare",
    "A model with none": "model=acme/none",
    "A provider, from the middle": `provider=provider-1&${cursor}`,
    "The lane with nearly all": "lane=public",
    "A lane with none": "lane=unlinkable",
    "An outcome with one call in 1,000": "outcome=broken",
    "A busy key and a busy model that never met": `key=${hashOf(2)}&model=acme/0`,
    "All five filters": `key=${hashOf(2)}&model=acme/3&provider=provider-0&lane=attested&outcome=cancelled`,
    "1,000 calls with receipts": "limit=1000&receipts=true",
    "1,000 calls of a lane, as CSV": "limit=1000&lane=public&format=csv",
    "OpenRouter's daily sums": "",
  };
  const all = `from=${dayOf(NOW - DAYS * DAY_MS)}`;
  return [
    ...Object.entries(activity).map(([name, query]) => [name, account, `activity?${query}`]),
    ["An inference key's own calls", inference, "activity?limit=100"],
    ["Insights, 30 days", account, "insights"],
    [`Insights, all ${DAYS} days`, account, `insights?${all}`],
    [`Insights of one model, all ${DAYS} days`, account, `insights?${all}&model=acme/2`],
    ["Insights of an inference key, 30 days", inference, "insights"],
    ...["reliability", "savings", "rankings"].flatMap((report) => [
      [`/${report}, 30 days`, account, report],
      [`/${report}, all ${DAYS} days`, account, `${report}?${all}`],
      [`/${report} of a team with 10 keys, 30 days`, account, `${report}?team=${teamId}`],
      [`/${report} of an inference key, 30 days`, inference, report],
    ]),
    ["1,000 lines of the ledger, from the middle", account, `ledger?limit=1000&cursor=${(CALLS >> 1) - 1e9}`],
  ];
}

/** The calls that were summed, or else the rows that were listed. */
const sizeOf = (data) => data.total?.calls ?? (data.models ?? data.by_model ?? data).length;

async function timeRequests(...parties) {
  console.log("| Request | Rows | Median ms | Slowest ms |\n| --- | --- | --- | --- |");
  for (const [name, client, path] of requestsOf(...parties)) {
    const [times, replies] = [[], []];
    const ask = async () => replies.push(await client.request("GET", `/api/v1/${path}`));
    for (let round = 0; round < ROUNDS; round++) times.push(1000 * (await secondsOf(ask)));
    const { status, text, json } = replies.at(-1);
    if (status !== 200) throw new Error(`${path}: ${text}`);
    const rows = json ? sizeOf(json.data) : text.split("\r\n").length - 2;
    console.log(`| ${name} | ${rows} | ${median(times).toFixed(0)} | ${Math.max(...times).toFixed(0)} |`);
  }
}

/** Shipments with the sums and their index, then without, and then the migration that adds them. */
async function timeWrites(accountId) {
  const bridge = await startNeonBridge(database);
  const db = connect(bridge.connectionString, `${bridge.url}/sql`);
  let seq = 0;
  const callOf = (_, n) => {
    const names = { key: hashOf(n % KEYS), model: `acme/${n % 3}`, provider: "provider-0", lane: "public" };
    return entryOf(--seq, { id: newCallId(), at: Date.now(), outcome: "complete", pico: 1n, ...names });
  };
  async function shipmentMs() {
    const shipments = Array.from({ length: 21 }, () => Array.from({ length: SHIPMENT }, callOf));
    const times = [];
    for (const entries of shipments) times.push(await secondsOf(() => shipEntries(db, accountId, entries)));
    return (1000 * median(times)).toFixed(0);
  }
  const withReports = await shipmentMs();
  await sql("drop function add_to_daily_reports cascade");
  const withSums = await shipmentMs();
  await sql("drop function add_to_daily_usage, call_outcome cascade");
  await sql("drop table daily_usage");
  console.log(
    `A shipment of ${SHIPMENT} calls: ${withReports} ms; ${withSums} ms without the reports' sums; ${await shipmentMs()} ms without any sums or the index.`,
  );
  const statements = readFileSync("db/migrations/0022_daily_usage.sql", "utf8").split(
    "--> statement-breakpoint",
  );
  const seconds = await secondsOf(() => database.run(statements.map((query) => ({ query, params: [] }))));
  console.log(`The migration: ${seconds.toFixed(0)} s.`);
  await sql("truncate daily_reports");
  const backfill = () =>
    sql("do $$ begin set local jit = off; execute daily_reports_statement('generations'); end $$");
  console.log(`The migration of the reports' sums: ${(await secondsOf(backfill)).toFixed(0)} s.`);
  await bridge.close();
}

async function measure(account) {
  const inference = await account.newKey();
  const { id } = await account.chat(model);
  await account.generation(id);
  const team = await account.data("POST", "/api/v1/teams", { name: "Busiest" });
  await sql(`insert into api_keys select (jsonb_populate_record(one, jsonb_build_object(
    'hash', lpad(n::text, 64, '0'), 'team_id', '${team.id}'))).* from api_keys as one, generate_series(0, 10) as n
    where hash = '${inference.hash}' and n <> 1`);
  await load(id, inference.hash);
  const [[version, sums, ...sizes]] = await sql(`select current_setting('server_version'), count(*),
    ${["generations", "generations_by_group"].map((name) => `pg_size_pretty(pg_relation_size('${name}'))`)},
    pg_size_pretty(pg_total_relation_size('daily_usage')) from daily_usage`);
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, PostgreSQL ${version}`);
  console.log(
    `${CALLS} calls (${sizes[0]}), their index (${sizes[1]}), and ${sums} daily sums (${sizes[2]}).`,
  );
  const [[reports, size]] = await sql(
    "select count(*), pg_size_pretty(pg_total_relation_size('daily_reports')) from daily_reports",
  );
  console.log(`The reports have ${reports} sums (${size}).\n`);
  await timeRequests(account, inference, team.id);
  console.log(`\nLoad average: ${loadavg()[0].toFixed(1)}`);
  await timeWrites((await account.data("GET", "/api/v1/key")).workspace_id);
}

try {
  await withStack({ dataDir, database }, provider, measure);
} finally {
  await provider.close();
  await database.close();
  server.remove();
  rmSync(dataDir, { recursive: true, force: true });
}
