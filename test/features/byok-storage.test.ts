// Where a customer's provider key is kept, and what becomes of it through outages, crashes and restarts.
import { randomBytes } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { clientOf } from "../support/client.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { PROVIDER_KEY as SHARED } from "../support/provider.ts";
import { answer, error, json } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });

const [OWN, NEXT] = [marker("ownkey"), marker("nextkey")];

async function withKey(at = gateway) {
  const [provider, account] = [await at.offer({ keys: [SHARED, OWN, NEXT] }), await at.account()];
  const { id } = await account.data("POST", "/api/v1/byok", { provider: provider.id, key: OWN });
  const keyOfNextCall = async (caller = account) => {
    const { error } = await caller.chat(provider.model);
    return error?.type ?? provider.calls.at(-1).key;
  };
  return { provider, account, id, path: `/api/v1/byok/${id}`, keyOfNextCall };
}

function during(fault) {
  const end = () => void Object.assign(gateway.db, { [fault]: false });
  onTestFinished(end);
  gateway.db[fault] = true;
  return end;
}

test("the key is in no store, log or reply, and once deleted not even its sealed form is left", async () => {
  const { provider, account, path } = await withKey();
  const said = [];
  const say = async (...request) => said.push((await account.request(...request)).text);
  await say("PATCH", path, { key: NEXT, is_required: true });
  const quoting = `Incorrect API key provided: ${NEXT}`;
  const failures = [400, 401, 429, 500].map((status) => error(status, quoting));
  for (provider.reply of [answer(), json({ error: { message: quoting } }), ...failures]) {
    for (const stream of [false, true]) said.push((await account.chat(provider.model, { stream })).text);
  }
  expect(new Set(provider.calls.map(({ key }) => key))).toEqual(new Set([NEXT]));
  for (const route of [path, "/api/v1/byok", "/api/v1/audit"]) await say("GET", route);
  await say("POST", "/api/v1/byok", { provider: OWN, key: OWN });
  await say("GET", `/api/v1/byok/${OWN}`);

  const [{ sealed_key }] = await gateway.db.sql(
    "select sealed_key from byok_keys where account_id = $1",
    account.id,
  );
  const kept = { ...(await everythingKept(gateway)), replies: said.join("\n") };
  expect(placesWith(kept, [STEM])).toEqual([]);
  expect(placesWith(kept, [sealed_key])).toEqual(["postgres: statements", "postgres: public.byok_keys"]);
  await account.data("DELETE", path);
  // The statements stand for the database's own history, which its host expires.
  expect(placesWith(await everythingKept(gateway), [sealed_key])).toEqual(["postgres: statements"]);
});

test("settings are read once for a change, and never for an account that has none", async () => {
  const { account, provider } = await withKey();
  const plain = await gateway.account();
  const readsFor = async (caller) => {
    const before = gateway.db.queries.length;
    await Promise.all(Array.from({ length: 10 }, () => caller.chat(provider.model)));
    return gateway.db.queries.slice(before).filter((query) => query.includes('from "byok_keys"')).length;
  };
  expect([await readsFor(plain), await readsFor(account), await readsFor(account)]).toEqual([0, 1, 0]);
});

describe("while Postgres is down", () => {
  test("calls go on with the cached key, even after an edit has failed", async () => {
    const { account, path, keyOfNextCall } = await withKey();
    await keyOfNextCall();
    during("isDown");
    expect((await account.request("DELETE", path)).status).toBe(503);
    expect(await keyOfNextCall()).toBe(OWN);
  });

  test("a call that needs newer settings fails, and uses neither the old key nor the shared one", async () => {
    const { account, path, keyOfNextCall } = await withKey();
    await keyOfNextCall();
    await account.data("PATCH", path, { key: NEXT });
    const end = during("isDown");
    expect(await keyOfNextCall()).toBe("database_unavailable");
    end();
    expect(await keyOfNextCall()).toBe(NEXT);
  });
});

describe("a deletion that commits, and whose Worker never tells the account,", () => {
  async function interrupted() {
    const world = await withKey();
    await world.keyOfNextCall();
    await gateway.expectReconciled();
    const { run } = gateway.db;
    gateway.db.run = async (queries) => {
      const results = await run(queries);
      if (!queries[0].query.startsWith('delete from "byok_keys"')) return results;
      gateway.db.run = run;
      throw new Error("connection reset");
    };
    expect((await world.account.request("DELETE", world.path)).status).toBe(503);
    return world;
  }

  test("holds as soon as its owner tries again", async () => {
    const { account, path, keyOfNextCall } = await interrupted();
    expect((await account.request("DELETE", path)).status).toBe(404);
    expect(await keyOfNextCall()).toBe(SHARED);
  });

  test("holds by itself after the account's next shipment", async () => {
    const { keyOfNextCall } = await interrupted();
    expect(await keyOfNextCall()).toBe(OWN);
    await eventually(async () => expect(await keyOfNextCall()).toBe(SHARED));
  });
});

test("a key and its usage outlive a new APP_SECRET and the loss of the account's object", async () => {
  const first = await startGateway();
  onTestFinished(first.stop);
  const { account, keyOfNextCall } = await withKey(first);
  const { key } = await account.newKey({ limit: 1, include_byok_in_limit: true });
  await keyOfNextCall(clientOf(first.url, key));
  await first.expectReconciled();
  await first.stack.stop();

  const file = join(first.dataDir, "secrets.json");
  const secrets = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...secrets, app_secret: randomBytes(32).toString("hex") }));
  const restart = (variables) => startGateway({ database: first.db, dataDir: first.dataDir, variables });
  const rotating = await restart({ APP_SECRET_PREVIOUS: secrets.app_secret });
  await rotating.admin.data("POST", "/admin/jobs/reseal/run").finally(rotating.stop);

  rmSync(join(first.dataDir, "objects"), { recursive: true });
  const next = await restart({});
  onTestFinished(next.stop);
  const caller = clientOf(next.url, key);
  expect(await keyOfNextCall(caller)).toBe(OWN);
  expect(await caller.data("GET", "/api/v1/key")).toMatchObject({
    usage: 0,
    byok_usage: 0.00004,
    byok_usage_monthly: 0.00004,
    limit_remaining: 0.99996,
  });
});
