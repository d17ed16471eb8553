import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { examine } from "../../cli/doctor/checks.ts";
import { Operator } from "../../cli/gateway/operator.ts";
import { listen, sendJson } from "../../cli/local/http.ts";
import { readWranglerFile } from "../../cli/project.ts";
import { runCli } from "../support/cli.ts";
import { startGateway, useGateway } from "../support/gateway.ts";
import { freePort } from "../support/processes.ts";

/** Plays a platform that adds the caller's address to what the Worker sends, if the URL asks it to. */
const LEAKING = `export * from "./index.js";
import built from "./index.js";
const send = fetch;
let caller;
globalThis.fetch = (url, init) =>
  send(url, String(url).endsWith("/leaky") ? { ...init, headers: { ...init.headers, forwarded: "for=" + caller + ":443" } } : init);
export default {
  ...built,
  fetch(request, env, lifetime) {
    caller = request.headers.get("cf-connecting-ip");
    return built.fetch(request, env, lifetime);
  },
};`;

const gateway = useGateway({ wrapper: LEAKING });
const world = { heard: [] };

beforeAll(async () => {
  world.echo = await listen(({ url, headers }, response) => {
    world.heard.push(headers);
    sendJson(
      response,
      200,
      url === "/mute" ? {} : { headers, padding: url === "/long" ? "x".repeat(70_000) : "" },
    );
  });
  world.account = await gateway.account();
  world.provider = await gateway.offer();
  await world.account.chat(world.provider.model);
});
afterAll(() => world.echo.close());

/** The checks that are not ok, as lines. */
async function complaints({ at = gateway, token = at.stack.adminToken, echo = world.echo.url } = {}) {
  const lines = [];
  for await (const [name, { verdict, says }] of examine(new Operator(at.url, token), echo))
    if (verdict !== "ok") lines.push(`${verdict} ${name}: ${says}`);
  return lines;
}

const starting = (...starts) => starts.map((start) => expect.stringMatching(new RegExp(`^${start}`)));

async function during(change, undo) {
  await gateway.db.sql(change);
  onTestFinished(() => gateway.db.sql(undo));
}

const doctor = (...args) => runCli(["doctor", ...args], { env: { ADMIN_TOKEN: gateway.stack.adminToken } });

test("what cannot be told yet is shown as not run, and is no failure", async () => {
  const { code, stdout } = await doctor(gateway.url);
  expect([code, stdout.map((line) => line.slice(0, 20).replace(/ +/g, " ").trim())]).toEqual([
    0,
    [
      "ok gateway",
      "ok migrations",
      "ok secrets",
      "not run cron",
      "not run jobs",
      "ok books",
      "ok payouts",
      "not run address",
    ],
  ]);
  expect(world.heard).toEqual([]);
});

test("once each trigger has fired, all is well, and the echo server got what a provider gets", async () => {
  for (const cron of readWranglerFile().triggers.crons) await gateway.stack.fire(cron);
  expect(await complaints()).toEqual([]);
  expect(Object.keys(world.heard[0]).sort()).toEqual(Object.keys(world.provider.calls[0].headers).sort());
  expect(JSON.stringify(world.heard)).not.toContain(gateway.stack.adminToken);
});

test("an address that reaches the echo server fails the command", async () => {
  const { code, stdout, stderr } = await doctor(gateway.url, "--echo", `${world.echo.url}/leaky`);
  expect([code, stdout.at(-1), stderr]).toEqual([
    1,
    expect.stringMatching(/^FAILED +address +Your address reached/),
    ["waybill: these checks failed: address."],
  ]);
});

test("an echo server that shows nothing, says too much or is down does not pass", async () => {
  expect(await complaints({ echo: `${world.echo.url}/mute` })).toEqual(
    starting("FAILED address: .* lacks the headers"),
  );
  for (const echo of [`${world.echo.url}/long`, `http://127.0.0.1:${await freePort()}`])
    expect(await complaints({ echo })).toEqual(starting("FAILED address: .* no whole reply"));
});

test("with the wrong token, or a weak secret, nothing else is run", async () => {
  const rest = Array(7).fill("not run");
  expect(await complaints({ token: "wrong" })).toEqual(starting("FAILED gateway: .*ADMIN_TOKEN", ...rest));
  const weak = await startGateway({ database: gateway.db, variables: { METRICS_TOKEN: "short" } });
  onTestFinished(weak.stop);
  expect(await complaints({ at: weak })).toEqual(
    starting("FAILED gateway: .*METRICS_TOKEN is too weak", ...rest),
  );
});

test("a server that answers in JSON, and is no gateway, does not pass for one", async () => {
  expect(await complaints({ at: world.echo, token: "unused" })).toEqual(
    starting("FAILED gateway: .*not a Waybill gateway's", ...Array(7).fill("not run")),
  );
});

test("a secret that opens nothing, and a rotation that is half done", async () => {
  const APP_SECRET_PREVIOUS = gateway.stack.data.secrets.app_secret;
  const cases = [
    [{}, "APP_SECRET does not open \\d+ stored values"],
    [{ APP_SECRET_PREVIOUS }, "A rotation is unfinished"],
  ];
  for (const [variables, words] of cases) {
    const other = await startGateway({ database: gateway.db, variables });
    onTestFinished(other.stop);
    expect(await complaints({ at: other })).toEqual(starting(`FAILED secrets: ${words}`));
  }
});

const WITHOUT_DATABASE = ["secrets", "cron", "jobs", "books", "payouts"].map((name) => `not run ${name}`);

test("a database that is down", async () => {
  gateway.db.isDown = true;
  onTestFinished(() => void Object.assign(gateway.db, { isDown: false }));
  expect(await complaints()).toEqual(starting("FAILED migrations: .*DATABASE_URL", ...WITHOUT_DATABASE));
});

test("a migration that is missing, or one too many", async () => {
  const table = "drizzle.__drizzle_migrations";
  await gateway.db.sql(`insert into ${table} (hash) values ('later')`);
  expect(await complaints()).toEqual(starting("FAILED migrations: .*Deploy the later release"));
  await gateway.db.sql(`delete from ${table} where hash = 'later'`);
  await during(`delete from ${table} where id = 1`, `insert into ${table} values (1, '', 0)`);
  expect(await complaints()).toEqual(
    starting("FAILED migrations: .*lacks 1 .*waybill migrate", ...WITHOUT_DATABASE),
  );
});

test("a trigger that has stopped, or never fired", async () => {
  const shift = (sign) => `update service_keys set created_at = created_at ${sign} interval '1 day'`;
  await during(shift("-"), shift("+"));
  const age = (job, minutes) =>
    gateway.db.sql(
      `update jobs set last_run_at = now() - $2::int * interval '1 minute' where name = $1`,
      job,
      minutes,
    );
  await age("anchor", "90");
  expect(await complaints()).toEqual([]);
  await age("probes", "90");
  expect(await complaints()).toEqual(starting("FAILED cron: 1 of \\d+ jobs are overdue: probes"));
  await age("probes", "0");
  await age("anchor", null);
  expect(await complaints()).toEqual(starting("FAILED cron: 1 of \\d+ jobs are overdue: anchor"));
  await age("anchor", "0");
});

test("a job whose last run failed", async () => {
  await during(
    "update jobs set last_failure = 'conflict' where name = 'tlog'",
    "update jobs set last_failure = null",
  );
  expect(await complaints()).toEqual(starting("FAILED jobs: .*tlog \\(conflict\\)"));
});

test("books that do not reconcile", async () => {
  await during(
    "update generations set cost_pico = cost_pico + 1",
    "update generations set cost_pico = cost_pico - 1",
  );
  expect(await complaints()).toEqual(
    starting(`FAILED books: .*charge_differs_from_receipt, in ${world.account.id}`),
  );
});
