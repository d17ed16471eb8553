import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { clientOf } from "../support/client.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { hang } from "../support/replies.ts";

const gateway = useGateway({ variables: { JOURNAL_MAX_ENTRIES: "100" } });

const chargesOf = async ({ id }, at = gateway) =>
  Number(
    (await at.db.sql("select count(*) from ledger where account_id = $1 and kind = 'charge'", id))[0].count,
  );

async function spentOnce(at = gateway) {
  const [provider, account] = [await at.offer(), await at.account()];
  const { id } = await account.chat(provider.model);
  await at.expectReconciled();
  return { provider, account, id };
}

function during(fault) {
  gateway.db[fault] = true;
  const end = () => {
    gateway.db[fault] = false;
  };
  onTestFinished(end);
  return end;
}

describe("Postgres itself", () => {
  test.each([
    ["update ledger set amount_pico = 0", "append-only"],
    ["delete from ledger", "append-only"],
    ["truncate ledger", "append-only"],
    ["update accounts set balance_pico = balance_pico + 1", "only through the ledger"],
    ["insert into accounts values ('rich', null, 5, 0, now())", "only through the ledger"],
    [
      "insert into ledger select account_id, seq + 1000, kind, 0, null, generation_id, key_hash, now() from ledger where kind = 'charge'",
      "one_charge_a_call",
    ],
    [
      "insert into ledger select id, 9999, 'adjustment', -balance_pico - 1, 'x', null, null, now() from accounts",
      "not_negative",
    ],
  ])("refuses: %s", async (statement, reason) => {
    await spentOnce();
    await expect(gateway.db.sql(statement)).rejects.toThrow(reason);
  });
});

describe("the journal", () => {
  test("ships by itself", async () => {
    const [{ model }, account] = [await gateway.offer(), await gateway.account()];
    await account.chat(model);
    await eventually(async () => expect(await chargesOf(account)).toBe(1));
  });

  test("lets warm calls go on while Postgres is down, and the ledger catches up", async () => {
    const { provider, account, id } = await spentOnce();
    const end = during("isDown");
    for (let call = 0; call < 20; call++)
      expect((await account.chat(provider.model, { stream: call % 2 === 0 })).receipt).toBeTruthy();
    expect((await account.credits()).usage_pico).toBe("420000000");
    expect((await account.request("GET", `/api/v1/receipts/${id}`)).error.type).toBe("database_unavailable");
    expect((await gateway.anonymous.request("GET", "/ready")).status).toBe(503);
    await eventually(() =>
      expect(gateway.logs.join()).toContain(`"shipping_failed","account":"${account.id}"`),
    );
    expect(await chargesOf(account)).toBe(1);
    end();
    await eventually(async () => expect(await chargesOf(account)).toBe(21));
  });

  test("refuses new calls at its bound, and takes them again once it has shipped", async () => {
    const { provider, account } = await spentOnce();
    const end = during("isDown");
    const outcomes = [];
    for (let call = 0; call < 52; call++)
      outcomes.push((await account.chat(provider.model)).error?.type ?? "served");
    // A call is two entries: its hold and its charge.
    expect(outcomes).toEqual([...Array(50).fill("served"), "journal_full", "journal_full"]);
    end();
    await gateway.admin.data("POST", "/admin/jobs/journal-backstop/run");
    expect([await chargesOf(account), (await account.chat(provider.model)).status]).toEqual([51, 200]);
  });

  test("charges once when a shipment commits and its answer is lost", async () => {
    const { provider, account } = await spentOnce();
    const end = during("losesAnswers");
    const { id } = await account.chat(provider.model);
    for (let tries = 0; tries < 3; tries++)
      expect((await account.request("GET", `/api/v1/receipts/${id}`)).status).toBe(503);
    end();
    await gateway.expectReconciled();
    expect(await gateway.db.sql("select balance_pico from accounts where id = $1", account.id)).toEqual([
      { balance_pico: "4999960000000" },
    ]);
  });
});

describe("after a restart", () => {
  async function restartable() {
    const first = await startGateway();
    onTestFinished(first.stop);
    const restart = async (between = () => {}) => {
      await first.stack.stop();
      between();
      const next = await startGateway({ database: first.db, dataDir: first.dataDir });
      onTestFinished(next.stop);
      return next;
    };
    return { first, restart };
  }

  test("an alarm ships what was left and expires a dead call's hold, with no request to wake it", async () => {
    const { first, restart } = await restartable();
    const { provider, account } = await spentOnce(first);
    const stuck = await first.offer({ reply: hang, options: { timeout_ms: 3000 } });
    first.db.isDown = true;
    await account.chat(provider.model);
    account.chat(stuck.model).catch(() => null);
    await eventually(() => expect(stuck.calls).toHaveLength(1));
    const next = await restart(() => {
      first.db.isDown = false;
    });

    await eventually(async () => expect(await chargesOf(account, next)).toBe(2));
    const again = clientOf(next.url, account.key);
    expect((await again.credits()).held_usd).toBe("0.00202");
    await eventually(async () =>
      expect(await again.credits()).toMatchObject({ held_usd: "0", usage_pico: "40000000" }),
    );
  });

  test("a key's rate limit and budget are as they were", async () => {
    const { first, restart } = await restartable();
    const [{ model }, account] = [await first.offer(), await first.account()];
    const key = await account.newKey({ rpm: 1, limit: 1 });
    await key.chat(model);
    const again = clientOf((await restart()).url, key.key);
    expect((await again.chat(model)).status).toBe(429);
    expect((await again.data("GET", "/api/v1/key")).limit_remaining).toBe(0.99998);
  });

  test("an account whose object was lost is rebuilt from Postgres", async () => {
    const { first, restart } = await restartable();
    const [{ model }, account] = [await first.offer(), await first.account()];
    const [key, deleted] = [
      await account.newKey({
        limit: 1,
        limit_reset: "monthly",
        allowed_models: [model],
        expires_at: "2099-01-01T00:00:00Z",
      }),
      await account.newKey(),
    ];
    await key.chat(model);
    await account.data("DELETE", `/api/v1/keys/${deleted.hash}`);
    const credit = [
      "POST",
      `/admin/accounts/${account.id}/credits`,
      { amount_usd: "1", reference: "invoice-1" },
    ];
    await first.admin.data(...credit);
    const stateOf = async (client) => [await client.credits(), await client.data("GET", "/api/v1/keys")];
    const before = await stateOf(account);
    await first.expectReconciled();

    const next = await restart(() => rmSync(join(first.dataDir, "objects"), { recursive: true }));
    expect(await stateOf(clientOf(next.url, account.key))).toEqual(before);
    expect((await next.admin.data(...credit)).applied).toBe(false);
    expect([
      (await clientOf(next.url, key.key).chat(model)).status,
      (await clientOf(next.url, deleted.key).chat(model)).status,
    ]).toEqual([200, 401]);
    await next.expectReconciled();
  });

  // A crash in an object's first commit leaves the same: the platform keeps alarms apart, and sets them first.
  test("an account is rebuilt even if its alarm outlived its storage and woke it first", async () => {
    const { first, restart } = await restartable();
    const { provider, account } = await spentOnce(first);
    const before = await account.credits();
    first.db.isDown = true;
    await account.chat(provider.model);

    const dir = join(first.dataDir, "objects/waybill-Account");
    const objectFiles = () => readdirSync(dir).filter((file) => /^[0-9a-f]{64}\./.test(file));
    const next = await restart(() => {
      for (const file of objectFiles()) rmSync(join(dir, file));
      first.db.isDown = false;
    });
    await eventually(() => expect(objectFiles()).not.toEqual([]));
    const again = clientOf(next.url, account.key);
    expect((await again.chat(provider.model)).error).toBeUndefined();
    expect((await again.credits()).total_usage).toBe(2 * before.total_usage);
    await next.expectReconciled();
  });
});

test("reconciliation finds each kind of damage", async () => {
  const damaged = await startGateway();
  onTestFinished(damaged.stop);
  const [lost, edited, swapped, padded] = [
    await spentOnce(damaged),
    await spentOnce(damaged),
    await spentOnce(damaged),
    await spentOnce(damaged),
  ];
  const { sql } = damaged.db;
  await sql("delete from generations where id = $1", lost.id);
  await sql("update generations set cost_pico = 1 where id = $1", edited.id);
  await sql(
    "update generations set receipt = $2 where id = $1",
    swapped.id,
    `x.${Buffer.from('{"cost_pico":"7"}').toString("base64url")}.x`,
  );
  await sql(
    "insert into ledger values ($1, 0, 'credit', 5, 'by hand', null, null, now())",
    padded.account.id,
  );
  await sql(
    'insert into generations select (jsonb_populate_record(g, \'{"id":"gen-extra"}\')).* from generations g where id = $1',
    padded.id,
  );

  const { ok, mismatches } = await damaged.admin.data("GET", "/admin/reconcile");
  expect(ok).toBe(false);
  expect(mismatches.map(({ account_id, kind }) => `${account_id} ${kind}`).sort()).toEqual(
    [
      `${lost.account.id} charge_without_receipt`,
      `${edited.account.id} charge_differs_from_receipt`,
      `${swapped.account.id} charge_differs_from_receipt`,
      `${padded.account.id} object_differs_from_ledger`,
      `${padded.account.id} receipt_without_charge`,
    ].sort(),
  );
});
