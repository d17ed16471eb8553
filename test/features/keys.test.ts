import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { clientOf, HELLO } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway();

test("a key is created with its settings, shown once, and kept only as a hash", async () => {
  const account = await gateway.account();
  const fields = {
    name: "CI <b>é</b>",
    limit: 0.1 + 0.2,
    limit_reset: "weekly",
    rpm: 60,
    tpm: 9000,
    allowed_models: ["test/*"],
    expires_at: "2099-01-01T02:00:00+02:00",
  };
  const { status, json } = await account.request("POST", "/api/v1/keys", fields);

  expect(status).toBe(201);
  expect(json.data).toMatchObject({
    ...fields,
    limit: 0.3,
    limit_remaining: 0.3,
    expires_at: "2099-01-01T00:00:00.000Z",
    scope: "inference",
    usage: 0,
  });
  expect(json.data.hash).toBe(createHash("sha256").update(json.key).digest("hex"));
  expect(await account.data("GET", `/api/v1/keys/${json.data.hash}`)).toEqual(json.data);
  expect(await clientOf(gateway.url, json.key).data("GET", "/api/v1/key")).toMatchObject(json.data);
  await gateway.expectReconciled();
  const rows = await gateway.db.sql(
    "select api_keys::text as row from api_keys where hash = $1",
    json.data.hash,
  );
  expect(rows).toHaveLength(1);
  expect(rows[0].row).not.toContain(json.key.slice(33, 73));
});

test("a key's usage follows its calls", async () => {
  const key = await (await gateway.account()).newKey({ limit: "1", limit_reset: "daily" });
  await key.chat((await gateway.offer()).model);
  expect(await key.data("GET", "/api/v1/key")).toMatchObject({
    usage: 0.00002,
    usage_monthly: 0.00002,
    limit_remaining: 0.99998,
    usage_pico: "20000000",
  });
});

test("an edit holds from the very next call, and leaves the other settings alone", async () => {
  const [{ model }, account] = [await gateway.offer(), await gateway.account()];
  const key = await account.newKey({ rpm: 1000 });
  const after = async (edit) => {
    expect((await account.data("PATCH", `/api/v1/keys/${key.hash}`, edit)).rpm).toBe(1000);
    return (await key.chat(model)).error?.type ?? "served";
  };
  expect(await after({ disabled: true })).toBe("key_disabled");
  expect(await after({ disabled: false })).toBe("served");
  expect(await after({ limit: 0 })).toBe("key_limit_exceeded");
  expect(await after({ limit: null, allowed_models: ["other/*"] })).toBe("model_not_allowed");
  expect(await after({ allowed_models: [model] })).toBe("served");
  expect(await after({ scope: "read" })).toBe("insufficient_scope");
});

test("allowed models cannot be passed by a fallback, a suffix or a short name", async () => {
  const [allowed, barred] = [
    await gateway.offer({ model: "good/one" }),
    await gateway.offer({ model: "goodish/barred" }),
  ];
  const key = await (await gateway.account()).newKey({ allowed_models: ["good/*"] });
  for (const [model, more] of [
    [allowed.model, { models: [barred.model] }],
    [`${barred.model}:floor`],
    ["barred"],
  ]) {
    expect((await key.chat(model, more)).status).toBe(403);
  }
  expect((await key.chat("one:floor")).status).toBe(200);
  expect(barred.calls).toEqual([]);
});

test("a key stops at its expiry", async () => {
  const expiry = Date.now() + 1500;
  const key = await (await gateway.account()).newKey({ expires_at: new Date(expiry).toISOString() });
  await sleep(expiry - Date.now() + 50);
  expect((await key.chat((await gateway.offer()).model)).error.type).toBe("key_expired");
});

test("a call in progress is still charged when its key is deleted", async () => {
  const gate = gated();
  const [provider, account] = [await gateway.offer({ reply: gate.reply }), await gateway.account()];
  const key = await account.newKey();
  const call = key.chat(provider.model);
  await eventually(() => expect(provider.calls).toHaveLength(1));
  await account.data("DELETE", `/api/v1/keys/${key.hash}`);
  gate.open();
  expect((await call).status).toBe(200);
  expect(await account.credits()).toMatchObject({ usage_pico: "20000000", held_usd: "0" });
});

test("keys are listed by cursor, each once, and disabled ones only on request", async () => {
  const account = await gateway.account();
  const made = await Promise.all(
    Array.from({ length: 6 }, (_, index) => account.newKey({ disabled: index === 0 })),
  );
  const hashes = [];
  for (let cursor = ""; cursor !== null; ) {
    const { json } = await account.request(
      "GET",
      `/api/v1/keys?limit=2&include_disabled=true&cursor=${cursor}`,
    );
    hashes.push(...json.data.map(({ hash }) => hash));
    cursor = json.next_cursor;
  }
  expect(hashes).toHaveLength(7);
  expect(hashes).toEqual(expect.arrayContaining(made.map(({ hash }) => hash)));
  expect(await account.data("GET", "/api/v1/keys")).toHaveLength(6);
});

test("the operator can give a locked-out account a new key", async () => {
  const account = await gateway.account("2");
  await account.data("DELETE", `/api/v1/keys/${(await account.data("GET", "/api/v1/key")).hash}`);
  const { json } = await gateway.admin.request("POST", `/admin/accounts/${account.id}/keys`, {
    name: "new",
    scope: "account",
  });
  expect((await clientOf(gateway.url, json.key).credits()).balance_usd).toBe("2");
});

test("a key may come in x-api-key, or after a lower-case scheme", async () => {
  const [{ model }, { key }] = [await gateway.offer(), await gateway.account()];
  for (const headers of [{ "x-api-key": key }, { authorization: `bearer ${key}` }]) {
    expect(
      (
        await gateway.anonymous.request(
          "POST",
          "/v1/chat/completions",
          { model, messages: HELLO },
          { headers },
        )
      ).status,
    ).toBe(200);
  }
});

test.each([
  [{ name: undefined }, "name"],
  [{ name: "a\u0000b" }, "name"],
  [{ name: "\ud800" }, "name"],
  [{ limit: -1 }, "limit"],
  [{ limit: "lots" }, "limit"],
  [{ limits: 5 }, "limits"],
  [{ limit_reset: "hourly" }, "limit_reset"],
  [{ rpm: 0 }, "rpm"],
  [{ expires_at: "01/02/2030" }, "expires_at"],
  [{ expires_at: "0000-01-01T00:00:00Z" }, "expires_at"],
  [{ scope: "admin" }, "scope"],
])("a key with %j is refused, naming %s", async (fields, param) => {
  const reply = await (await gateway.account()).request("POST", "/api/v1/keys", { name: "x", ...fields });
  expect(reply).toMatchObject({ status: 400, error: { type: "invalid_request", param } });
});
