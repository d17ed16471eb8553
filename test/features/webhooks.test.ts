import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { clientOf } from "../support/client.ts";
import { openTestDatabase } from "../support/database.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { CALLER_HEADERS, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import {
  A_DOLLAR_A_CALL,
  addAlert,
  addWebhook,
  answering,
  dataOf,
  deliveriesBecome,
  noticesOf,
  prefer,
  runJob,
  spend,
  startReceiver,
} from "../support/notices.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { says } from "../support/provider.ts";
import { hang } from "../support/replies.ts";

const OPTIONS = { wrapper: PROBE_WRAPPER, variables: { ALLOW_LOOPBACK: "true" } };
const gateway = useGateway(OPTIONS);

const skip = (ms) => probeOf(gateway).skip(ms);
const deliver = () => runJob(gateway, "notice-deliveries");
const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);

/** Once the Worker's clock has been moved on, `verify` would refuse the timestamp. */
function signers(secrets, { body, headers }) {
  const at = new Date(headers["webhook-timestamp"] * SECOND_MS);
  const sent = headers["webhook-signature"].split(" ");
  return secrets.filter((secret) => sent.includes(new Webhook(secret).sign(headers["webhook-id"], at, body)));
}

/** Makes one security notice, and returns once it has committed. */
async function raise(account) {
  await account.newKey();
  return (await noticesOf(account)).at(-1);
}

/** From the minute of `now` in Kolkata, for an hour. Gives the end. */
async function quieten(account, now, except = []) {
  const [from, to] = [5.5, 6.5].map((hours) => isoTime(now + hours * HOUR_MS).slice(11, 16));
  await prefer(account, { quiet_hours: { from, to, time_zone: "Asia/Kolkata", except } });
  return isoTime(now - (now % MINUTE_MS) + HOUR_MS);
}

describe("by the true clock", () => {
  test("`standardwebhooks` verifies a delivery, which leaves with no job run", async () => {
    const [account, { model }] = [await gateway.account("3"), await gateway.offer(A_DOLLAR_A_CALL)];
    const hook = await addWebhook(account, { events: ["low_balance"], path: "/in?token=abc" });
    const alert = await addAlert(account, { kind: "low_balance", threshold_usd: "2.50" });
    await account.newKey();
    await spend(account, model, 1);
    const [request] = await hook.got(1);
    const [notice] = await noticesOf(account, "low_balance");
    expect(verify(hook.secret, request)).toEqual({
      ...{ id: notice.id, type: "low_balance", timestamp: notice.timestamp, account_id: account.id },
      data: { alert_id: alert.id, balance_usd: "2", threshold_usd: "2.5" },
    });
    expect(request).toMatchObject({
      method: "POST",
      url: "/in?token=abc",
      headers: { "webhook-id": notice.id, "content-type": "application/json" },
    });
    const altered = { ...request, body: request.body.replace('"2"', '"9"') };
    expect(() => verify(hook.secret, altered)).toThrow("No matching signature");
    await deliveriesBecome(account, hook, [
      { id: notice.id, status: "delivered", attempt_count: 1, attempts: [{ http_status: 204 }] },
    ]);
  });

  test("a test event is sent at once, verifies, is not retried and stays out of the inbox", async () => {
    const account = await gateway.account();
    const hook = await addWebhook(account, { enabled: false });
    expect(await account.data("POST", `${hook.path}/test`)).toMatchObject({
      type: "test",
      status: "delivered",
    });
    expect(verify(hook.secret, hook.requests[0])).toMatchObject({
      type: "test",
      data: { webhook_id: hook.id },
    });
    await hook.close();
    await account.data("POST", `${hook.path}/test`);
    await deliveriesBecome(account, hook, [
      { status: "failed", next_attempt_at: null, attempts: [{ outcome: "unreachable", http_status: null }] },
      { status: "delivered" },
    ]);
    expect((await noticesOf(account)).map(({ type }) => type)).toEqual(["security", "security"]);
  });

  test("no URL, secret, name, prompt or answer is in a delivery, and none but a name can be read at rest", async () => {
    const { model } = await gateway.offer({ reply: says({ text: marker("answer") }) });
    const account = await gateway.account();
    const reply = answering(500, { "x-debug": marker("header") }, marker("body"));
    const receiver = await startReceiver(reply);
    const url = `${receiver.url}/${marker("path")}?key=${marker("query")}`;
    const made = await account.request("POST", "/api/v1/webhooks", { url }, { headers: CALLER_HEADERS });
    const path = `/api/v1/webhooks/${made.json.data.id}`;
    await runSchedule(
      account,
      await addSchedule(account, model, { name: "Payroll", prompt: marker("prompt") }),
    );
    await receiver.got(1);
    await account.newKey({ name: "Payroll" });
    const rotated = await account.data("POST", `${path}/rotate`);
    await deliveriesBecome(account, { path }, Array(3).fill({ attempt_count: 1 }));

    const sent = receiver.requests.map(({ headers, body }) => JSON.stringify(headers) + body).join();
    const reads = ["/api/v1/webhooks", path, `${path}/deliveries`, "/api/v1/inbox", "/api/v1/audit"];
    const shown = (await Promise.all(reads.map((read) => account.request("GET", read))))
      .map(({ text }) => text)
      .join();
    const secrets = [made.json.data.secret, rotated.secret].map((secret) => secret.slice("whsec_".length));
    const places = { ...(await everythingKept(gateway)), sent, shown };
    expect(placesWith(places, [STEM, CALLER_HEADERS["x-real-ip"], ...secrets])).toEqual([]);
    expect(placesWith(places, ["Payroll"]).filter((place) => /sent|shown|notice/.test(place))).toEqual([
      "shown",
    ]);
    await account.data("DELETE", path);
  });
});

test("after a rotation both secrets sign until the grace ends, or with no grace only the new one", async () => {
  const account = await gateway.account();
  const hook = await addWebhook(account, { events: ["incident"] });
  const secrets = [hook.secret];
  const rotate = async (grace) =>
    secrets.push((await account.data("POST", `${hook.path}/rotate`, { grace })).secret);
  const signing = async () => {
    await account.data("POST", `${hook.path}/test`);
    return signers(secrets, hook.requests.at(-1)).map((secret) => secrets.indexOf(secret));
  };
  await rotate("1h");
  expect(await signing()).toEqual([0, 1]);
  await skip(HOUR_MS);
  expect(await signing()).toEqual([1]);
  await rotate("none");
  expect(await signing()).toEqual([2]);
});

describe("a receiver that fails", () => {
  test("gets three attempts with one id and one body, then its owner is told and can send it again", async () => {
    const account = await gateway.account();
    const hook = await addWebhook(account, { reply: answering(500) });
    const { id } = await raise(account);
    await deliveriesBecome(account, hook, [{ status: "pending", attempt_count: 1 }]);
    const sentAfter = async (ms) => {
      await skip(ms);
      await Promise.all([deliver(), deliver(), deliver()]);
      return hook.requests.length;
    };
    expect([await sentAfter(0), await sentAfter(MINUTE_MS), await sentAfter(29 * MINUTE_MS)]).toEqual([
      1, 2, 2,
    ]);
    expect([await sentAfter(MINUTE_MS), await sentAfter(DAY_MS)]).toEqual([3, 3]);
    expect(await dataOf(account, "delivery_failure")).toEqual([
      { channel: "webhook", destination_id: hook.id, disabled: false },
    ]);

    hook.reply = answering(200);
    await account.data("POST", `${hook.path}/deliveries/${id}/retry`);
    await deliveriesBecome(account, hook, [{ id, status: "delivered", attempt_count: 4 }]);
    const distinct = (of) => new Set(hook.requests.map(of)).size;
    expect([distinct(({ body }) => body), distinct(({ headers }) => headers["webhook-id"])]).toEqual([1, 1]);
    expect(hook.requests.flatMap((request) => signers([hook.secret], request))).toHaveLength(4);
  });

  test("is not followed to where it redirects, and is left alone for its Retry-After", async () => {
    const [account, elsewhere] = [await gateway.account(), await startReceiver()];
    const hook = await addWebhook(account, {
      reply: answering(307, { location: elsewhere.url, "retry-after": "600" }),
    });
    await raise(account);
    const [{ attempts, next_attempt_at }] = await deliveriesBecome(account, hook, [
      { attempts: [{ outcome: "refused", http_status: 307 }] },
    ]);
    expect(Date.parse(next_attempt_at) - Date.parse(attempts[0].at)).toBe(10 * MINUTE_MS);
    expect(elsewhere.requests).toEqual([]);
    await account.data("PATCH", hook.path, { enabled: false });
    await deliveriesBecome(account, hook, [{ status: "cancelled" }, { status: "cancelled" }]);
  });

  test("with 410 is switched off", async () => {
    const account = await gateway.account();
    const hook = await addWebhook(account, { reply: answering(410) });
    await raise(account);
    await deliveriesBecome(account, hook, [{ status: "failed", attempts: [{ outcome: "gone" }] }]);
    await raise(account);
    expect(await account.data("GET", `${hook.path}/deliveries`)).toHaveLength(1);
    expect((await account.data("GET", hook.path)).enabled).toBe(false);
    expect(await dataOf(account, "delivery_failure")).toMatchObject([{ disabled: true }]);
  });
});

describe("quiet hours", () => {
  test("hold deliveries without using an attempt, let their exceptions by, and end in order", async () => {
    const account = await gateway.account();
    const end = await quieten(account, await skip(0), ["low_balance"]);
    const hook = await addWebhook(account);
    const held = [await raise(account), await raise(account)];
    await addAlert(account, { kind: "low_balance", threshold_usd: 100 });
    const waiting = { status: "held", attempt_count: 0, next_attempt_at: end };
    await deliveriesBecome(account, hook, [{ type: "low_balance", status: "delivered" }, waiting, waiting]);
    await skip(HOUR_MS);
    await deliver();
    expect((await hook.got(3)).slice(1).map(({ json }) => json.id)).toEqual(held.map(({ id }) => id));
  });

  test("let go of what they held when they are removed", async () => {
    const account = await gateway.account();
    await quieten(account, await skip(0));
    const hook = await addWebhook(account);
    await raise(account);
    await deliveriesBecome(account, hook, [{ status: "held" }]);
    await prefer(account, { quiet_hours: null });
    await deliveriesBecome(account, hook, [{ status: "delivered" }, { status: "delivered" }]);
  });
});

test("a type goes to a webhook only if the preferences allow it, and naming one opts in to it", async () => {
  const account = await gateway.account();
  await prefer(account, { types: { security: { webhook: false } } });
  const hook = await addWebhook(account, { events: ["security", "incident"] });
  await raise(account);
  expect(await account.data("GET", `${hook.path}/deliveries`)).toEqual([]);
  expect((await account.data("GET", "/api/v1/notifications/preferences")).types).toMatchObject({
    security: { inbox: true, webhook: false },
    incident: { inbox: false, webhook: true },
  });
});

test("bad webhooks are refused with their cause, another account's is not found, and the limits hold", async () => {
  const [account, stranger] = [await gateway.account(), await gateway.account()];
  const hook = await addWebhook(account, { events: ["incident"] });
  const url = hook.url;
  for (const [body, cause] of [
    [{ url: "example.com/hook" }, "must be a whole URL"],
    [{ url: url.replace("http", "ftp") }, "it is not HTTPS"],
    [{ url: url.replace("//", "//user:pass@") }, "it holds credentials"],
    [{ url, events: [] }, "must name a type"],
    [{ url, events: ["delivery_failure"] }, "only to the inbox"],
    [{ url, events: ["nothing"] }, "events[0]"],
  ]) {
    for (const route of [
      ["POST", "/api/v1/webhooks"],
      ["PATCH", hook.path],
    ])
      expect((await account.request(...route, body)).error.message).toContain(cause);
  }
  const { id } = await account.data("POST", `${hook.path}/test`);
  for (const [method, tail, body] of [
    ["GET", ""],
    ["PATCH", "", { name: "mine" }],
    ["DELETE", ""],
    ["POST", "/rotate"],
    ["POST", "/test"],
    ["GET", "/deliveries"],
    ["POST", `/deliveries/${id}/retry`],
  ])
    expect((await stranger.request(method, hook.path + tail, body)).status).toBe(404);

  const statusesOf = async (count, path, body) => {
    const replies = await Promise.all(
      Array.from({ length: count }, () => account.request("POST", path, body)),
    );
    return replies.map(({ status }) => status).sort();
  };
  expect((await statusesOf(21, "/api/v1/webhooks", { url, enabled: false })).slice(18)).toEqual([
    201, 409, 409,
  ]);
  expect((await statusesOf(61, `${hook.path}/test`)).slice(58)).toEqual([200, 429, 429]);
});

describe("across a restart", () => {
  /** Gives a gateway, and a way to kill its runtime and start another on the same state. */
  async function restartable() {
    const database = await openTestDatabase();
    let current = await startGateway({ ...OPTIONS, database });
    const first = current;
    onTestFinished(async () => {
      await current.stop();
      await first.closeProviders();
      await database.close();
    });
    async function restart(variables = {}) {
      await current.stack.stop();
      database.isDown = false;
      const options = { ...OPTIONS, variables: { ...OPTIONS.variables, ...variables } };
      current = await startGateway({ ...options, database, dataDir: first.dataDir });
      return current;
    }
    return { first, database, restart };
  }

  test("quiet hours end for an account with six receivers that hang, and another account's notices still go", async () => {
    const { first, database, restart } = await restartable();
    const [slow, other] = [await first.account(), await first.account()];
    const stuck = await startReceiver(hang);
    for (const account of [slow, other]) await quieten(account, Date.now());
    for (let hooks = 0; hooks < 6; hooks++) await slow.data("POST", "/api/v1/webhooks", { url: stuck.url });
    const hook = await addWebhook(other);
    for (let notices = 0; notices < 3; notices++) await raise(other);
    await noticesOf(slow);
    await eventually(async () =>
      expect(await database.sql("select from notice_deliveries where status = 'pending'")).toHaveLength(0),
    );

    // Each shipment starts a sender of its own. With both journals shipped, a restart leaves the job as the only one.
    const second = await restart();
    await probeOf(second).skip(HOUR_MS);
    const run = runJob(second, "notice-deliveries");
    await Promise.all([hook.got(3), stuck.got(1)]);
    stuck.reply = answering(204);
    await stuck.close();
    // Each of the six was told of those that were made after it.
    expect((await run).counts).toMatchObject({ delivered: 3, pending: 15 });
  });

  test("a send that was cut off is repeated with its id, unshipped crossings are told, and secrets are resealed", async () => {
    const { first, database, restart } = await restartable();
    const { model } = await first.offer(A_DOLLAR_A_CALL);
    const [sender, spender] = [await first.account(), await first.account("10")];
    const hook = await addWebhook(sender, { reply: hang });
    const { secret } = await sender.data("POST", `${hook.path}/rotate`);
    await hook.got(1);

    const key = await spender.newKey({ limit: 4 });
    await addAlert(spender, { kind: "budget_pct", pct: 75 });
    await addAlert(spender, { kind: "low_balance", threshold_usd: 9 });
    await spend(key, model, 1);
    await noticesOf(spender);
    database.isDown = true;
    await spend(key, model, 2);
    await spender.data("DELETE", `/api/v1/keys/${key.hash}`);
    // The failed shipment leaves the object with only a book from after these entries.
    expect((await spender.request("GET", "/api/v1/inbox")).status).toBe(503);

    const { secrets } = first.stack.data;
    const renewed = { ...secrets, app_secret: randomBytes(32).toString("hex") };
    writeFileSync(join(first.dataDir, "secrets.json"), JSON.stringify(renewed));
    const second = await restart({ APP_SECRET_PREVIOUS: secrets.app_secret });
    hook.reply = answering(204);
    const told = await noticesOf(clientOf(second.url, spender.key));
    expect(told.filter(({ type }) => type !== "security")).toMatchObject([
      { type: "low_balance", data: { balance_usd: "8" } },
      { type: "budget_share", data: { key_hash: key.hash, spent_usd: "3" } },
    ]);
    expect((await runJob(second, "reseal")).counts.resealed).toBeGreaterThan(3);

    // With the clock ahead no alarm rings, so this kill comes before any shipment is tried.
    await probeOf(second).skip(HOUR_MS);
    const sudden = await second.account("2");
    await addAlert(sudden, { kind: "low_balance", threshold_usd: 2 });
    await noticesOf(sudden);
    await spend(sudden, model, 1);
    const third = await restart();
    const before = database.queries.length;
    expect(await dataOf(clientOf(third.url, sudden.key), "low_balance")).toMatchObject([
      { balance_usd: "1" },
    ]);
    expect(database.queries.slice(before).filter((query) => query.includes('from "ledger"'))).toEqual([]);
    await third.expectReconciled();

    await probeOf(third).skip(2 * MINUTE_MS);
    await runJob(third, "notice-deliveries");
    const [cut, repeat] = await hook.got(2);
    expect([verify(hook.secret, repeat), verify(secret, repeat)]).toEqual([cut.json, cut.json]);
    await deliveriesBecome(clientOf(third.url, sender.key), hook, [
      { status: "delivered", attempt_count: 1 },
    ]);
  });
});
