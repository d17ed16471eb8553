// Rotation, address lists, top-ups, projects and sign-up.

import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { A_CENT } from "../support/agents.ts";
import { chatLines, outcomeOf } from "../support/batches.ts";
import { clientOf } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { ADDRESSES, everythingKept, placesWith } from "../support/leaks.ts";
import { directOhttp } from "../support/ohttp.ts";
import { addTeam } from "../support/passkey.ts";
import { probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { gated } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";
import { issuerOf, orderOf } from "../support/tokens.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER, variables: { SIGN_UPS_A_DAY: "2" } });

const refusal = ({ status, error }) => `${status} ${error?.type}`;
const from = (address) => ({ headers: { "cf-connecting-ip": address } });

async function rotate(account, { hash }, grace = "1h", init = {}) {
  const { json, text } = await account.request("POST", `/api/v1/keys/${hash}/rotate`, { grace }, init);
  if (!json.key) throw new Error(text);
  return { ...clientOf(gateway.url, json.key), hash: json.data.hash, shown: json.data };
}

/** The statuses of calls made one after another. */
async function callsOf(model, keys, init) {
  const statuses = [];
  for (const key of keys) statuses.push((await key.chat(model, {}, init)).status);
  return statuses;
}

describe("rotation", () => {
  test("keeps the settings and the spending, and old and new race on one budget", async () => {
    const gate = gated();
    const [account, provider] = [
      await gateway.account(),
      await gateway.offer({ spec: A_CENT, reply: gate.reply }),
    ];
    const old = await account.newKey({ name: "app", limit: 0.035, limit_reset: "monthly", project: "site" });
    const running = old.chat(provider.model);
    await eventually(() => expect(provider.calls).toHaveLength(1));
    const second = await rotate(account, old);
    const third = await rotate(account, second);
    expect(third.hash).toBe(createHash("sha256").update(third.key).digest("hex"));
    expect(third.shown).toMatchObject({
      name: "app",
      project: "site",
      limit_remaining: 0.025,
      expires_at: null,
    });

    let refused = 0;
    const calls = Array.from({ length: 90 }, async (_, index) => {
      if ((await [old, second, third][index % 3].chat(provider.model)).status === 402) refused++;
    });
    await eventually(() => expect(refused + provider.calls.length).toBe(91));
    // Its call is still running, and must still be charged to the line.
    await account.data("DELETE", `/api/v1/keys/${old.hash}`);
    gate.open();
    await Promise.all([running, ...calls]);
    expect(provider.calls).toHaveLength(3);
    expect(await second.data("GET", "/api/v1/key")).toMatchObject({
      usage: 0.03,
      limit_remaining: 0.005,
      replaced_by: third.hash,
    });
  });

  test("puts the old key under the new one's edits, and deletes it with the new one", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    const old = await account.newKey();
    const next = await rotate(account, old, "24h");
    const edit = (key, body) => account.request("PATCH", `/api/v1/keys/${key.hash}`, body);
    await edit(next, { allowed_models: ["other/one"] });
    expect(await callsOf(model, [old, next])).toEqual([403, 403]);
    expect(refusal(await edit(old, { expires_at: null }))).toBe("409 conflict");
    expect(refusal(await account.request("POST", `/api/v1/keys/${old.hash}/rotate`, { grace: "7d" }))).toBe(
      "409 conflict",
    );
    await edit(next, { allowed_models: null });
    await edit(old, { disabled: true });
    expect(await callsOf(model, [old, next])).toEqual([401, 200]);
    await edit(old, { disabled: false });
    await account.data("DELETE", `/api/v1/keys/${next.hash}`);
    expect(await callsOf(model, [old, next])).toEqual([401, 401]);
  });

  test("keeps the old key's switch and end its own, whatever the new one's were when it was edited", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    const old = await account.newKey();
    const next = await rotate(account, old, "24h");
    const edit = (key, body) => account.data("PATCH", `/api/v1/keys/${key.hash}`, body);
    await edit(next, { disabled: true, expires_at: "2020-01-01T00:00:00Z" });
    await edit(old, { disabled: true });
    await edit(next, { disabled: false });
    await edit(old, { disabled: false });
    await edit(next, { expires_at: null });
    expect(await callsOf(model, [old, next])).toEqual([200, 200]);
    await edit(next, { disabled: true });
    await edit(old, { disabled: true });
    await edit(next, { disabled: false });
    expect(await callsOf(model, [old, next])).toEqual([401, 200]);
    await edit(next, { disabled: true });
    expect((await edit(old, { disabled: false })).disabled).toBe(true);
  });

  test("of several keys at once keeps each on a provider key's list, and one that is refused adds none", async () => {
    const [account, provider] = [await gateway.account(), await gateway.offer()];
    const [deleted, ...olds] = await Promise.all(Array.from({ length: 3 }, () => account.newKey()));
    const hashes = (keys) => keys.map(({ hash }) => hash).sort();
    const { id } = await account.data("POST", "/api/v1/byok", {
      provider: provider.id,
      key: PROVIDER_KEY,
      allowed_api_key_hashes: hashes([deleted, ...olds]),
    });
    const listed = async () =>
      (await account.data("GET", `/api/v1/byok/${id}`)).allowed_api_key_hashes.sort();
    await account.data("DELETE", `/api/v1/keys/${deleted.hash}`);
    // The first stops with its successor on the list, and not yet in the account.
    const slow = rotate(account, olds[0], "1h", { headers: { "x-sabotage": "decide lags" } });
    await eventually(async () => expect(await listed()).not.toContain(deleted.hash));
    const quick = await rotate(account, olds[1]);
    await probeOf(gateway).skip(60_000);
    const nexts = [await slow, quick];
    expect(await listed()).toEqual(hashes([...olds, ...nexts]));
    await expect(rotate(account, olds[0])).rejects.toThrow("has been replaced");
    expect(await listed()).toEqual(hashes([...olds, ...nexts]));
  });

  test("makes a key that may use the old one's provider keys", async () => {
    const [account, provider] = [await gateway.account(), await gateway.offer()];
    const old = await account.newKey();
    await account.data("POST", "/api/v1/byok", {
      provider: provider.id,
      key: PROVIDER_KEY,
      allowed_api_key_hashes: [old.hash],
    });
    const next = await rotate(account, old);
    expect((await next.chat(provider.model)).usage.is_byok).toBe(true);
  });

  test("leaves no more than five keys in their grace", async () => {
    const account = await gateway.account();
    let key = await account.newKey();
    for (let turn = 0; turn < 5; turn++) key = await rotate(account, key);
    await expect(rotate(account, key)).rejects.toThrow("5 earlier keys are still in their grace");
  });

  test("needs one of the three graces", async () => {
    const account = await gateway.account();
    const { error } = await account.request("POST", `/api/v1/keys/${(await account.newKey()).hash}/rotate`, {
      grace: "2h",
    });
    expect(error).toMatchObject({ type: "invalid_request", param: "grace" });
  });
});

describe("allowed_ips", () => {
  test("admits its ranges in both families, and an edit holds from the next call", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    const key = await account.newKey({ allowed_ips: ["203.0.113.0/24", " 2001:DB8:0::/48"] });
    const tries = async (...addresses) =>
      Promise.all(addresses.map(async (address) => (await key.chat(model, {}, from(address))).status));
    expect(await tries(...ADDRESSES, `::ffff:${ADDRESSES[0]}`)).toEqual([200, 200, 200]);
    expect(await tries("203.0.114.1", "2001:db9::1", "nonsense")).toEqual([403, 403, 403]);
    await account.data("PATCH", `/api/v1/keys/${key.hash}`, { allowed_ips: ["203.0.114.1"] });
    expect(await tries(ADDRESSES[0])).toEqual([403]);
    expect(await tries("203.0.114.1")).toEqual([200]);

    const forwarded = await key.chat(model, {}, { headers: { "x-forwarded-for": "203.0.114.1" } });
    expect(refusal(forwarded)).toBe("403 address_not_allowed");
    expect(forwarded.text).not.toContain("203.0.114");
    await gateway.expectReconciled();
    expect(placesWith(await everythingKept(gateway), ADDRESSES)).toEqual([]);
  });

  test("fails closed where there is no address, guards a replay, and leaves a schedule running", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    const key = await account.newKey({ allowed_ips: ["0.0.0.0/0"] });
    const body = JSON.stringify({ model, messages: [{ role: "user", content: "Hello" }] });
    const init = { method: "POST", body, headers: { authorization: `Bearer ${key.key}` } };
    expect((await directOhttp(gateway)(`${gateway.url}/v1/chat/completions`, init)).status).toBe(403);

    const once = (address) => ({ headers: { ...from(address).headers, "idempotency-key": "once" } });
    expect((await key.chat(model, {}, once("203.0.113.9"))).status).toBe(200);
    expect((await key.chat(model, {}, once("2001:db8::9"))).status).toBe(403);
    expect(
      (await runSchedule(account, await addSchedule(account, model, { key_hash: key.hash }))).status,
    ).toBe("succeeded");
  });

  test.each([[[]], [["10.0.0.1/33"]], [["010.1"]], [["example.com"]], [Array(33).fill("10.0.0.1")]])(
    "refuses %j",
    async (allowed_ips) => {
      const { error } = await (await gateway.account()).request("POST", "/api/v1/keys", {
        name: "x",
        allowed_ips,
      });
      expect(error.param).toMatch(/^allowed_ips/);
    },
  );
});

describe("a top-up", () => {
  const topup = { below_usd: 0.01, add_usd: 0.02, max_per_week_usd: 0.05 };
  const told = async (account) =>
    (await account.data("GET", "/api/v1/audit"))
      .filter(({ actor }) => actor === "job:top-up")
      .map(({ action, details }) => details.reason ?? action);

  test("lets 60 racing calls spend the limit and the week's maximum, and no more", async () => {
    const [account, provider] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    const key = await account.newKey({ limit: 0.01, topup });
    await Promise.all(Array.from({ length: 60 }, () => key.chat(provider.model)));
    expect(provider.calls).toHaveLength(5);
    expect(await key.data("GET", "/api/v1/key")).toMatchObject({
      limit: 0.05,
      usage: 0.05,
      topup: { added_this_week_usd: 0.04 },
    });
    expect(await told(account)).toEqual(["key.topped_up", "key.topped_up", "weekly_maximum"]);
  });

  test("is skipped where the balance or the team's budget could not cover it", async () => {
    const { model } = await gateway.offer({ spec: A_CENT });
    const [poor, rich] = [await gateway.account("0.025"), await gateway.account()];
    const team = await addTeam(rich, { budget_usd: 0.025 });
    const keys = [
      await poor.newKey({ limit: 0.01, topup }),
      await rich.newKey({ limit: 0.01, topup, team_id: team.id }),
    ];
    expect(await callsOf(model, [...keys, ...keys])).toEqual([200, 200, 402, 402]);
    expect([await told(poor), await told(rich)]).toEqual([["balance"], ["team_budget"]]);
  });

  test("needs a limit that never resets", async () => {
    const account = await gateway.account();
    for (const more of [{}, { limit: 1, limit_reset: "daily" }])
      expect((await account.request("POST", "/api/v1/keys", { name: "x", topup, ...more })).error.param).toBe(
        "topup",
      );
  });
});

describe("a project", () => {
  const inProject = (name) => ({ headers: { "x-waybill-project": name } });
  const setBudget = (account, budget_usd) =>
    account.data("PUT", "/api/v1/projects/Site/budget", { budget_usd });

  test("counts what was spent before its budget, by header or by key, and a header wins", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    const key = await account.newKey({ project: "SITE" });
    const { id } = await account.chat(model, {}, inProject("site"));
    expect(await setBudget(account, 0.02)).toEqual({
      name: "site",
      budget_usd: 0.02,
      spent_usd: 0.01,
      spent_pico: "10000000000",
      remaining_usd: 0.01,
    });
    expect(await callsOf(model, [key, key, account])).toEqual([200, 402, 200]);
    expect((await key.chat(model)).error).toMatchObject({
      type: "project_budget_exceeded",
      metadata: { cap: "project_budget" },
    });
    expect(await callsOf(model, [key], inProject("other"))).toEqual([200]);
    const calls = await account.data("GET", "/api/v1/activity?project=site");
    expect(calls.map((call) => [call.project, call.id === id])).toEqual([
      ["site", false],
      ["site", true],
    ]);
    expect(
      await account.data("GET", `/api/v1/activity?project=site&key=${key.hash}&outcome=complete`),
    ).toHaveLength(1);
    await account.data("DELETE", "/api/v1/projects/site/budget");
    expect(await callsOf(model, [key])).toEqual([200]);
  });

  test("caps a batch, a schedule and a purchase of tokens", async () => {
    const [account, provider] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    await setBudget(account, 0.035);
    const body = { endpoint: "/v1/chat/completions", requests: chatLines(provider.model, 8) };
    const batch = await outcomeOf(account, account.data("POST", "/api/v1/batches", body, inProject("site")));
    expect(batch.request_counts).toMatchObject({ completed: 3, failed: 5 });
    const schedule = await addSchedule(account, provider.model);
    const key = await account.newKey({ project: "site" });
    await account.data("PATCH", `/api/v1/schedules/${schedule.id}`, { key_hash: key.hash });
    expect((await runSchedule(account, schedule)).failure_message).toContain("the project site");
    const order = orderOf(await issuerOf(gateway), [1n << 37n]);
    expect(refusal(await account.request("POST", "/api/v1/tokens", order.body, inProject("site")))).toBe(
      "402 project_budget_exceeded",
    );
    expect(provider.calls).toHaveLength(3);
  });

  test.each(["two words", "x".repeat(49), "..", "a/b"])("cannot be called %j", async (name) => {
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    expect((await account.chat(model, {}, inProject(name))).error.param).toBe("X-Waybill-Project");
  });
});

test("sign-up opens two empty accounts a day for a network, however they race", async () => {
  const signUp = (address) => gateway.anonymous.request("POST", "/api/v1/sign-up", undefined, from(address));
  const replies = await Promise.all([1, 2, 3, 4, 5].map((host) => signUp(`2001:db8:1:1::${host}`)));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 429, 429, 429]);
  const { key } = (await signUp(ADDRESSES[0])).json;
  expect(await clientOf(gateway.url, key).credits()).toMatchObject({ total_credits: 0 });
  const [opened] = await clientOf(gateway.url, key).data("GET", "/api/v1/audit");
  expect(opened).toMatchObject({ action: "account.opened", actor: "sign-up" });
  expect(placesWith(await everythingKept(gateway), [...ADDRESSES, "2001:db8:1:1"])).toEqual([]);
});

// Last, since it moves the clock.
test("a grace ends, and a new week and a new month bring new room", async () => {
  const [account, { model }, { skip }] = [
    await gateway.account(),
    await gateway.offer({ spec: A_CENT }),
    probeOf(gateway),
  ];
  const old = await account.newKey();
  const next = await rotate(account, old);
  await skip(HOUR_MS - 60_000);
  expect(await callsOf(model, [old, next])).toEqual([200, 200]);
  await skip(60_000);
  expect(await callsOf(model, [old, next])).toEqual([401, 200]);

  const topped = await account.newKey({
    limit: 0,
    topup: { below_usd: 0.01, add_usd: 0.01, max_per_week_usd: 0.01 },
  });
  const inSite = await account.newKey({ project: "site" });
  await account.data("PUT", "/api/v1/projects/site/budget", { budget_usd: 0.01 });
  for (const _ of [1, 2]) {
    expect(await callsOf(model, [topped, topped, inSite, inSite])).toEqual([200, 402, 200, 402]);
    await skip(31 * DAY_MS);
  }
});
