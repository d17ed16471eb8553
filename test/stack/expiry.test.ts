// What happens as time passes. These tests move the Worker's clock, so they have a gateway of their own.
import { describe, expect, test } from "vitest";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { writeRequest } from "../../core/ohttp/write-binary.ts";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { OBJECT_TABLES } from "../../durable-objects/inventory.ts";
import { exchange, fetchKey } from "../../sdk/oblivious-exchange.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { gated } from "../support/replies.ts";
import { useTokens } from "../support/tokens.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: { GENERATION_RETENTION: "30d" } });
const skip = (ms) => probeOf(gateway).skip(ms);

/** For each object table with a lifetime: makes an object whose rows there are of one age, which has begun. */
const WITH_ONE_ROW = {
  async "Account.holds"() {
    const [account, provider] = [await gateway.account(), await gateway.offer({ reply: gated().reply })];
    account.chat(provider.model).catch(() => null);
    await eventually(() => expect(provider.calls).toHaveLength(1));
    const object = probeOf(gateway).object("ACCOUNTS", account.id);
    await skip(60 * MINUTE_MS);
    await object.ring();
    return object;
  },
  "Guard.claims": () => objectAfterCall("GUARDS", { "idempotency-key": "one" }),
  "Guard.parts": () => objectAfterCall("GUARDS", { "idempotency-key": "one" }),
  "Cache.entries": () => objectAfterCall("CACHES", { "x-waybill-cache": "exact" }),
  async "Limiter.claims"() {
    // With no Date, the request's one claim lasts as long as its key.
    const key = await fetchKey({ url: gateway.url + GATEWAY_PATH, send: fetch });
    const message = writeRequest(
      { method: "GET", scheme: "https", authority: "x", path: "/v1/models", fields: [] },
      new Uint8Array(),
    );
    await (await exchange({ url: gateway.url + GATEWAY_PATH, send: fetch }, key, message)).text();
    return liveObject("LIMITERS");
  },
  async "Till.claims"() {
    await useTokens(gateway, await gateway.account(), (await gateway.offer()).model);
    return liveObject("TILLS");
  },
};

async function objectAfterCall(binding, headers) {
  await (await gateway.account()).chat((await gateway.offer()).model, {}, { headers });
  return liveObject(binding);
}

async function liveObject(binding) {
  // The objects of earlier cases have emptied themselves.
  for (const object of probeOf(gateway).allObjects())
    if (object.binding === binding && (await object.tables()).length > 0) return object;
}

describe("an object keeps a row just inside its lifetime, and its alarm deletes it just past", () => {
  // The courier's lifetimes depend on each other, and test/features/courier-lifetimes.test.ts walks through them.
  const { THREADS: _threads, DESKS: _desks, ...others } = OBJECT_TABLES;
  const timed = Object.values(others)
    .flat()
    .flatMap((table) => table.rules.map((rule) => ({ ...table, rule })))
    .filter(({ rule }) => rule.kind !== "keep");

  test.each(timed.map((table) => [table.store.name, table]))("%s", async (storeName, { name, rule }) => {
    const object = await WITH_ONE_ROW[storeName]();
    const rows = async () =>
      (await object.tables()).includes(name)
        ? object.sql(`select distinct ${rule.from} as since from ${name}`)
        : [];
    const [{ since }] = await rows();
    const dueAt = since + rule.after;

    await skip(dueAt - MINUTE_MS - (await skip(0)));
    await object.ring();
    expect(await rows()).toEqual([{ since }]);
    expect(await object.alarm()).toBe(dueAt);

    await skip(MINUTE_MS);
    await object.ring();
    expect(await rows()).toEqual([]);
    expect(await object.alarm()).toBeNull();
  });
});

test("when receipts expire the balance still reconciles, and a receipt lost early is still noticed", async () => {
  const [account, { model }] = [await gateway.account("1"), await gateway.offer()];
  const receiptStatus = async ({ id }) => (await account.request("GET", `/api/v1/receipts/${id}`)).status;
  const old = await account.chat(model);
  await skip(29 * DAY_MS);
  const recent = await account.chat(model);
  expect([await receiptStatus(old), await receiptStatus(recent)]).toEqual([200, 200]);

  await skip(2 * DAY_MS);
  await gateway.admin.data("POST", "/admin/jobs/retention/run");
  expect([await receiptStatus(old), await receiptStatus(recent)]).toEqual([404, 200]);
  expect((await account.credits()).total_usage).toBe(0.00004);
  await gateway.expectReconciled();

  await gateway.db.sql("create table saved as select * from generations where id = $1", recent.id);
  await gateway.db.sql("delete from generations where id = $1", recent.id);
  const { mismatches } = await gateway.admin.data("GET", "/admin/reconcile");
  await gateway.db.sql("insert into generations select * from saved");
  expect(JSON.stringify(mismatches)).toContain(recent.id);
  expect(mismatches).toHaveLength(1);
});
