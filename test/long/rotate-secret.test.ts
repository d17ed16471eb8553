import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { secretIdOf } from "../../core/keyring/secret.ts";
import { refusal } from "../support/backup.ts";
import { chatLines, linesIn, outcomeOf, submitInline } from "../support/batches.ts";
import { runCli, startCli } from "../support/cli.ts";
import { scratchDir } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { everythingKept, placesWith } from "../support/leaks.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { freePort } from "../support/processes.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { buyTokens, issuerOf, statusOf } from "../support/tokens.ts";
import { startWrangler, WRANGLER } from "../support/wrangler.ts";

const OWN_KEY = "a-customers-own-key-0123456789";
const world = {};

beforeAll(async () => {
  const first = await startGateway({ wrapper: PROBE_WRAPPER, port: await freePort() });
  const provider = await first.offer({ keys: [PROVIDER_KEY, OWN_KEY] });
  const [account, owner] = [await first.account(), await first.account()];
  await owner.data("POST", "/api/v1/byok", { provider: provider.id, key: OWN_KEY });
  Object.assign(world, {
    first,
    provider,
    account,
    owner,
    call: await account.chat(provider.model),
    schedule: await addSchedule(account, provider.model, { prompt: "What is new?" }),
    batch: await outcomeOf(account, submitInline(account, chatLines(provider.model, 1))),
    cloud: await startWrangler(first, { wrapper: PROBE_WRAPPER }),
    cwd: scratchDir(),
  });
});

afterAll(async () => {
  await world.cloud.close();
  await world.first.stop();
});

function rotation(keep, { secret = world.cloud.workers.waybill.APP_SECRET, flags = [] } = {}) {
  const { cloud, first, cwd } = world;
  const env = {
    ...cloud.env,
    WAYBILL_URL: first.url,
    ADMIN_TOKEN: first.stack.adminToken,
    APP_SECRET: secret,
  };
  return [["rotate-secret", "--keep", keep, "--wait", "0s", "--wrangler", WRANGLER, ...flags], { env, cwd }];
}

const keptIn = (keep) => JSON.parse(readFileSync(join(world.cwd, keep), "utf8"));

async function expectAllOpens() {
  const { first, provider, account, owner, call, schedule, batch } = world;
  expect([(await account.chat(provider.model)).status, provider.calls.at(-1).key]).toEqual([
    200,
    PROVIDER_KEY,
  ]);
  expect([(await owner.chat(provider.model)).status, provider.calls.at(-1).key]).toEqual([200, OWN_KEY]);
  expect((await first.claims(call.receipt)).id).toBe(call.id);
  await runSchedule(account, schedule);
  expect(provider.calls.at(-1).body.messages.at(-1).content).toBe("What is new?");
  expect((await linesIn(account, batch.output_file_id)).map((line) => JSON.parse(line))).toEqual(
    batch.output,
  );
}

test("it changes nothing with the wrong secret, or a Worker that wrangler cannot find", async () => {
  expect(await runCli(...rotation("a.json", { secret: "a guess" }))).toMatchObject(
    refusal("not the gateway's present"),
  );
  expect(await runCli(...rotation("a.json", { flags: ["--", "--name", "typo"] }))).toMatchObject(
    refusal('Worker "typo" not found'),
  );
  expect(await runCli(...rotation("missing/a.json"))).toMatchObject(refusal("cannot write missing/a.json"));
  expect(world.cloud.commands.filter((command) => !command.startsWith("secret list"))).toEqual([]);
  expect(existsSync(join(world.cwd, "a.json"))).toBe(false);
});

test("pointed at another Worker, it stops before that one's APP_SECRET is touched", async () => {
  const run = await runCli(...rotation("b.json", { flags: ["--", "--name", "staging"] }));
  expect(run).toMatchObject(refusal("may have changed another Worker"));
  expect(world.cloud.workers.staging.APP_SECRET).toBe("of another gateway");

  // The first run has left that Worker with a previous secret, as if it were in a rotation of its own.
  const before = { ...world.cloud.workers.staging };
  const again = await runCli(...rotation("b.json", { flags: ["--", "--name=staging"] }));
  expect(again).toMatchObject(refusal("does not have this gateway's secrets"));
  expect(world.cloud.workers.staging).toEqual(before);
});

test("killed before and after each change, it loses nothing and ends when it is run again", async () => {
  const { cloud } = world;
  const old = cloud.workers.waybill.APP_SECRET;
  const killedAt = new Set();
  let outcome = null;
  while (outcome !== 0) {
    const cli = startCli(...rotation("b.json", { secret: old }));
    cloud.around = async (moment) => {
      const point = `${moment} ${keptIn("b.json").step}`;
      if (killedAt.has(point)) return;
      killedAt.add(point);
      await cli.signal();
      throw new Error("killed");
    };
    outcome = await cli.ended;
    expect(cli.stderr).toEqual([]);
    const { app_secret, old_app_secret } = keptIn("b.json");
    expect([app_secret, old_app_secret]).toEqual(
      expect.arrayContaining(Object.values(cloud.workers.waybill)),
    );
    expect([...cli.stdout, ...cloud.commands].join()).not.toMatch(new RegExp(`${app_secret}|${old}`));
    await expectAllOpens();
  }
  expect([...killedAt]).toEqual(
    ["made", "staged", "switched"].flatMap((step) => [`before ${step}`, `after ${step}`]),
  );

  const { app_secret, old_app_secret } = keptIn("b.json");
  expect([cloud.workers.waybill, old_app_secret]).toEqual([{ APP_SECRET: app_secret }, old]);
  expect(app_secret).not.toBe(cloud.workers.staging.APP_SECRET_PREVIOUS);
  expect(statSync(join(world.cwd, "b.json")).mode & 0o777).toBe(0o600);
  // Every table and object is searched, and not only the columns that the job knows of.
  const { "postgres: statements": _history, ...kept } = await everythingKept(cloud.gateway);
  expect(placesWith(kept, [`v1.${secretIdOf(old)}.`])).toEqual([]);
  expect(placesWith(kept, [`v1.${secretIdOf(app_secret)}.`])).not.toEqual([]);
  expect((await runCli(...rotation("b.json"))).stdout).toEqual([
    expect.stringContaining("nothing was changed"),
  ]);
  await world.first.expectReconciled();
});

test("the old secret stays while a value cannot be resealed", async () => {
  const { cloud, first } = world;
  const old = cloud.workers.waybill.APP_SECRET;
  const stuck = `check (sealed_key like 'v1.${secretIdOf(old)}.%')`;
  await first.db.sql(`alter table byok_keys add constraint stuck ${stuck}`);
  cloud.around = async () => undefined;
  expect(await runCli(...rotation("c.json"))).toMatchObject(refusal("could not be resealed"));
  expect(cloud.workers.waybill.APP_SECRET_PREVIOUS).toBe(old);
  await expectAllOpens();

  await first.db.sql("alter table byok_keys drop constraint stuck");
  expect((await runCli(...rotation("c.json", { secret: old }))).code).toBe(0);
  expect(Object.keys(cloud.workers.waybill)).toEqual(["APP_SECRET"]);
  await expectAllOpens();
});

/** Cloudflare may keep an isolate through a change of secrets, which a restart of workerd cannot show. */
const SAME_ISOLATE = `export * from "./index.js";
import built from "./index.js";
let changed = null;
export default {
  async fetch(request, env, lifetime) {
    if (!request.url.endsWith("/secrets")) return built.fetch(request, changed ?? env, lifetime);
    changed = { ...env, ...(await request.json()) };
    return Response.json({});
  },
};`;

test("an isolate that outlives the old secret still signs tokens", async () => {
  const gateway = await startGateway({ wrapper: SAME_ISOLATE });
  onTestFinished(gateway.stop);
  const [account, issuer] = [await gateway.account(), await issuerOf(gateway)];
  const APP_SECRET = "0123456789abcdefghijklmnopqrstuv";
  const APP_SECRET_PREVIOUS = gateway.stack.data.secrets.app_secret;
  await gateway.anonymous.data("PUT", "/secrets", { APP_SECRET, APP_SECRET_PREVIOUS });
  await gateway.admin.data("POST", "/admin/jobs/reseal/run");
  await gateway.anonymous.data("PUT", "/secrets", { APP_SECRET });
  expect((await statusOf(gateway, await buyTokens(account, undefined, issuer))).states).toEqual(["unspent"]);
});
