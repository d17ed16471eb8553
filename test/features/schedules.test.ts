// These tests move the Worker's clock, so they have a gateway of their own.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { MAX_KEPT_REPLY_BYTES } from "../../core/schedules/reply.ts";
import { MAX_PROMPT_BYTES, MAX_SCHEDULES_PER_ACCOUNT } from "../../core/schedules/schedule.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, error, gated, usage } from "../support/replies.ts";
import { FIELDS, PATH, schedule, spent, times, useSchedules } from "../support/schedule-steps.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const { skip, skipTo, fire, runJob, count, setUp, onceAt } = useSchedules(gateway);

const audited = async (account) =>
  (await account.data("GET", "/api/v1/audit")).filter(({ action }) => action.startsWith("schedule."));

const LINGER = { query: "select pg_sleep(0.3)", params: [] };

describe("a schedule", () => {
  test("runs in its slot, and shows a reply that its receipt covers", async () => {
    const cadence = { type: "weekly", weekday: "Monday", time: "9:30" };
    const { account, provider, job } = await setUp({ cadence, time_zone: "Asia/Kolkata" });
    expect(job.next_run_at).toMatch(/T04:00:00\.000Z$/);
    expect(new Date(job.next_run_at).getUTCDay()).toBe(1);

    await skipTo(isoTime(Date.parse(job.next_run_at) - MINUTE_MS));
    expect(await runJob()).toEqual({ succeeded: 0, failed: 0, recovered: 0 });
    await skip(MINUTE_MS);
    expect(await runJob()).toEqual({ succeeded: 1, failed: 0, recovered: 0 });

    const [run, ...others] = await job.runs();
    expect(others).toEqual([]);
    expect(run).toMatchObject({
      status: "succeeded",
      due_at: job.next_run_at,
      reply: "Hello there.",
      finish_reason: "stop",
      cost_usd: "0.00002",
    });
    const messages = [{ role: "user", content: "Hello" }];
    expect(provider.calls.map(({ body }) => body)).toEqual([{ model: "upstream-name", messages }]);
    const salted = (text) =>
      createHash("sha256").update(Buffer.from(run.receipt_salt, "hex")).update(text).digest("hex");
    expect(await gateway.claims(run.receipt)).toMatchObject({
      id: run.generation_id,
      cost_pico: "20000000",
      request_sha256: salted(JSON.stringify({ model: provider.model, messages })),
      response_sha256: salted(run.response_body),
    });
    expect(await account.data("GET", `/api/v1/receipts/${run.generation_id}`)).toMatchObject({
      receipt: run.receipt,
    });
    expect((await job.read()).next_run_at).toBe(isoTime(Date.parse(job.next_run_at) + 7 * DAY_MS));
  });

  test("is listed, edited and audited, and no other account can reach it", async () => {
    const { account, provider, job } = await setUp();
    const second = await schedule(account, `${provider.model.split("/")[1]}:floor`, { paused: true });
    expect(second).toMatchObject({ model: `${provider.model}:floor`, paused: true, next_run_at: null });
    const page = async (query) => (await account.request("GET", `${PATH}?limit=1${query}`)).json;
    expect(await page("")).toMatchObject({ data: [{ id: job.id }], next_cursor: job.id });
    expect(await page(`&cursor=${job.id}`)).toMatchObject({ data: [{ id: second.id }], next_cursor: null });

    expect(await job.edit({ prompt: "Olá\u0000", max_tokens: 7 })).toMatchObject({
      prompt: "Olá\u0000",
      next_run_at: job.next_run_at,
    });
    await job.edit({ prompt: "Olá\u0000", cadence: { type: "hourly" } });
    expect((await job.edit({ cadence: { type: "cron", expression: " 0  0 1 JAN * " } })).next_run_at).toMatch(
      /-01-01T00:00/,
    );
    await job.run();
    expect(provider.calls[0].body).toMatchObject({ messages: [{ content: "Olá\u0000" }], max_tokens: 7 });
    expect((await audited(account)).map(({ action, details }) => [action, details.changed])).toEqual([
      ["schedule.created", undefined],
      ["schedule.created", undefined],
      ["schedule.edited", ["max_tokens", "prompt"]],
      ["schedule.edited", ["cadence"]],
    ]);

    const stranger = await gateway.account();
    expect(await stranger.data("GET", PATH)).toEqual([]);
    for (const [method, rest = "", body] of [
      ["GET"],
      ["PATCH", "", {}],
      ["DELETE"],
      ["GET", "/runs"],
      ["POST", "/run"],
    ]) {
      expect((await stranger.request(method, job.path + rest, body)).status).toBe(404);
    }
  });

  test("that is wrong is refused by its field and cause, and nothing is saved", async () => {
    const [account, stranger, { model }] = await Promise.all([
      gateway.account(),
      gateway.account(),
      gateway.offer(),
    ]);
    const embedder = await gateway.offer({ spec: { operations: ["embedding"] } });
    const [reader, foreign] = [await account.newKey({ scope: "read" }), await stranger.newKey()];
    const cron = (expression) => ({ cadence: { type: "cron", expression } });
    for (const [fields, param, cause] of [
      [{ time_zone: "Mars/Olympus" }, "time_zone", "not a known time zone"],
      [cron("0 0 31 2 *"), "cadence.expression", "never fires"],
      [cron("0 0 9 * * *"), "cadence.expression", "Seconds"],
      [{ cadence: "daily" }, "cadence", "must be an object"],
      [{ cadence: { type: "daily", time: "24:00" } }, "cadence.time", "24-hour clock"],
      [{ model: "test/nothing" }, "model", "no chat model"],
      [{ model: embedder.model }, "model", "no chat model"],
      [{ max_tokens: 1001 }, "max_tokens", "limit of 1000"],
      [{ max_cost_usd: undefined }, "max_cost_usd", "required"],
      [{ key_hash: foreign.hash }, "key_hash", "not one of this account's"],
      [{ key_hash: reader.hash }, "key_hash", "scope"],
      [{ prompt: " \n" }, "prompt", "blank"],
      [{ prompt: "é".repeat(MAX_PROMPT_BYTES / 2 + 1) }, "prompt", "1 MB"],
    ]) {
      const { status, error } = await account.request("POST", PATH, { ...FIELDS, model, ...fields });
      expect([status, error.message]).toEqual([400, expect.stringMatching(`^${param}: .*${cause}`)]);
    }
    expect(await account.data("GET", PATH)).toEqual([]);
  });

  test("is one of at most 500, however many are made at once", async () => {
    const { account, provider, job } = await setUp();
    await gateway.db.sql(
      `insert into schedules select (jsonb_populate_record(schedules, jsonb_build_object('id', 'copy-' || n))).*
       from schedules, generate_series(1, ${MAX_SCHEDULES_PER_ACCOUNT - 3}) as n where id = $1`,
      job.id,
    );
    const keys = await count("data_keys");
    // The first is slow to commit, so that on a server the others count while it is still unseen.
    onceAt('insert into "schedules"', async (commit) => (await commit(LINGER)).slice(0, -1));
    const replies = await times(10, () =>
      account.request("POST", PATH, { ...FIELDS, model: provider.model }),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, ...Array(8).fill(409)]);
    expect([await count("data_keys"), (await audited(account)).length]).toEqual([keys + 2, 3]);
    await gateway.db.sql("delete from schedules where id like 'copy-%'");
  });
});

describe("a slot", () => {
  test("has one run however many triggers overlap, and 72 missed ones become one", async () => {
    const { account, provider, job } = await setUp();
    const jobs = [job, ...(await times(4, () => schedule(account, provider.model)))];
    const now = await skip(3 * DAY_MS);
    await Promise.all([times(4, fire), times(4, () => runJob()), job.edit({ name: "racing" })]);

    expect(provider.calls).toHaveLength(5);
    expect(await spent(account)).toBe("100000000");
    for (const { runs, read, next_run_at } of jobs) {
      expect(await runs()).toMatchObject([{ status: "succeeded", due_at: next_run_at }]);
      const waitMs = Date.parse((await read()).next_run_at) - now;
      expect(waitMs > 0 && waitMs <= HOUR_MS + MINUTE_MS).toBe(true);
    }
    expect((await job.read()).name).toBe("racing");
  });

  test("waits for its own schedule's slow run, which holds up nothing else", async () => {
    const gate = gated();
    const cadence = { type: "cron", expression: "* * * * *" };
    const { account, provider, job } = await setUp({ cadence, offer: { reply: gate.reply } });
    const quick = await schedule(account, (await gateway.offer()).model, { cadence });
    const began = await skip(MINUTE_MS);
    const slow = fire();
    await eventually(async () => {
      expect(provider.calls).toHaveLength(1);
      expect(await quick.runs()).toMatchObject([{ status: "succeeded" }]);
      const probes = (await gateway.admin.data("GET", "/admin/jobs")).find(({ name }) => name === "probes");
      expect(Date.parse(probes.last_run_at)).toBeGreaterThanOrEqual(began);
    });

    await skip(MINUTE_MS);
    await fire();
    expect(await quick.runs()).toHaveLength(2);
    expect(await job.runs()).toMatchObject([{ status: "running", reply: null }]);
    expect((await account.request("POST", `${job.path}/run`)).status).toBe(409);

    gate.open();
    await slow;
    await fire();
    expect(await job.runs()).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
  });

  test("of a small account is not kept behind a big one's, and a trigger makes four calls at once", async () => {
    const gate = gated();
    const { account, provider, job } = await setUp({ offer: { reply: gate.reply } });
    await times(7, () => schedule(account, provider.model));
    await skipTo(job.next_run_at);
    const late = await setUp();
    await skipTo(late.job.next_run_at);
    const firing = fire();
    await eventually(async () => {
      expect(await late.job.runs()).toMatchObject([{ status: "succeeded" }]);
      expect(provider.calls).toHaveLength(4);
    });
    expect(await count("schedules where running_id is not null")).toBe(4);
    gate.open();
    await firing;
    expect(provider.calls).toHaveLength(8);
  });
});

describe("failures", () => {
  test("three in a row pause it; a success or resuming resets the count, and missed slots stay missed", async () => {
    const { account, provider, job } = await setUp();
    const tick = async (reply) => {
      provider.reply = reply;
      await skip(HOUR_MS);
      await runJob();
      return (await job.read()).failures;
    };
    const counts = [];
    for (const reply of [error(500), error(500), answer(), error(500), error(500), error(400), answer()]) {
      counts.push(await tick(reply));
    }
    expect(counts).toEqual([1, 2, 0, 1, 2, 3, 3]);
    expect(provider.calls).toHaveLength(6);
    const why = { paused_reason: "failures", last_failure: "provider_rejected" };
    expect(await job.read()).toMatchObject({ ...why, paused: true, next_run_at: null });
    expect((await audited(account)).slice(1)).toMatchObject([
      { action: "schedule.paused", actor: "job:schedules", subject: job.id, details: why },
    ]);

    const now = await skip(DAY_MS);
    const resumed = await job.edit({ paused: false });
    expect(resumed).toMatchObject({ paused: false, paused_reason: null, failures: 0 });
    expect(Date.parse(resumed.next_run_at)).toBeGreaterThan(now);
    expect(await spent(account)).toBe("20000000");
  });

  test("never push out the last ten replies, and only ten of each are kept", async () => {
    const { account, provider, job } = await setUp({ paused: true });
    for (let run = 1; run <= 22; run++) {
      provider.reply = run <= 11 ? answer(`reply ${run}`) : error(400);
      await job.run();
    }
    const runs = await job.runs();
    expect(runs.map(({ reply, failure }) => reply ?? failure)).toEqual([
      ...Array(10).fill("provider_rejected"),
      ...[11, 10, 9, 8, 7, 6, 5, 4, 3, 2].map((run) => `reply ${run}`),
    ]);
    expect(await count("schedule_runs where schedule_id = $1", job.id)).toBe(20);
    expect(await account.data("GET", `${job.path}/runs?limit=2&cursor=${runs[9].generation_id}`)).toEqual(
      runs.slice(10, 12),
    );
  });
});

describe("each run", () => {
  test("needs the key that last saved it, and the key that pays", async () => {
    const [account, provider] = await Promise.all([gateway.account(), gateway.offer()]);
    const [author, payer] = [await account.newKey({ scope: "account" }), await account.newKey()];
    const job = await schedule(author, provider.model, { key_hash: payer.hash });
    const failureAfter = async ({ hash }, edit) => {
      await account.data("PATCH", `/api/v1/keys/${hash}`, edit);
      await skip(HOUR_MS);
      await runJob();
      return (await job.runs(account))[0].failure;
    };
    expect(await failureAfter(author, { scope: "inference" })).toBe("authority_revoked");
    expect(await failureAfter(author, { scope: "account", disabled: true })).toBe("authority_revoked");
    await job.edit({}, account);
    expect(await failureAfter(payer, { name: "unchanged" })).toBeNull();
    expect(await failureAfter(payer, { limit: "0.00002" })).toBe("key_limit_exceeded");
    expect(await failureAfter(payer, { disabled: true })).toBe("key_disabled");
    expect(provider.calls).toHaveLength(1);
    expect((await account.data("GET", `/api/v1/keys/${payer.hash}`)).usage_pico).toBe("20000000");
  });

  // The prompt is held for at $0.000001 a byte, and each token of the answer at $0.000002.
  test("is refused above its ceiling, or given the longest reply that fits, and never charged more", async () => {
    const { account, provider, job } = await setUp({ max_cost_usd: "0.0005", max_tokens: 1000 });
    const refused = await job.run();
    expect(refused).toMatchObject({ status: "failed", failure: "cost_ceiling_exceeded", cost_usd: "0" });
    const [, worst] = refused.failure_message.match(
      /up to \$([\d.]+), and the schedule's max_cost_usd is \$0.0005\./,
    );
    expect(provider.calls).toEqual([]);

    await job.edit({ max_tokens: null });
    const fitting = Math.floor((500 - (Math.round(worst * 1e6) - 2000)) / 2);
    expect(await job.run()).toMatchObject({ status: "succeeded", max_tokens: fitting });
    expect(provider.calls[0].body.max_tokens).toBe(fitting);
    await job.edit({ max_tokens: fitting + 1 });
    expect((await job.run()).failure).toBe("cost_ceiling_exceeded");

    await job.edit({ max_tokens: 10 });
    provider.reply = answer("Too dear.", usage(10, 900));
    const dear = await job.run();
    expect(dear).toMatchObject({ reply: "Too dear.", cost_usd: "0.0005" });
    expect((await gateway.claims(dear.receipt)).cost_pico).toBe("500000000");
    expect(await spent(account)).toBe("520000000");

    await job.edit({ max_tokens: null, max_cost_usd: "0.000001" });
    expect((await job.run()).failure_message).toContain("No max_tokens would fit");
  });

  test("on the account's own key counts the provider's bill, and leaves out a shared offer that is too dear", async () => {
    const keys = [PROVIDER_KEY, "own-key-0123456789"];
    const { account, provider, job } = await setUp({
      max_cost_usd: "0.0005",
      max_tokens: 100,
      offer: { keys },
    });
    const dear = await gateway.offer({
      model: provider.model,
      spec: { pricing: { prompt: "0.001", completion: "0.001" } },
    });
    expect((await job.run()).failure).toBe("cost_ceiling_exceeded");

    await account.data("POST", "/api/v1/byok", { provider: provider.id, key: keys[1] });
    expect(await job.run()).toMatchObject({ status: "succeeded", cost_usd: "0" });
    provider.reply = error(500);
    expect((await job.run()).failure).toBe("provider_error");
    await job.edit({ max_tokens: 1000 });
    expect((await job.run()).failure).toBe("cost_ceiling_exceeded");
    expect([provider.calls.map(({ key }) => key), dear.calls]).toEqual([[keys[1], keys[1]], []]);
  });
});

test("a run that is asked for again under one Idempotency-Key is made and charged once", async () => {
  const { account, provider, job } = await setUp({ paused: true, offer: { reply: error(400) } });
  const other = await schedule(account, provider.model, { paused: true });
  const send = ({ path } = job, key = "one") =>
    account.request("POST", `${path}/run`, undefined, { headers: { "idempotency-key": key } });
  expect((await send()).json.data.failure).toBe("provider_rejected");

  const gate = gated();
  provider.reply = gate.reply;
  const running = send();
  await eventually(() => expect(provider.calls).toHaveLength(2));
  expect([(await send()).error.type, (await send(job, "two")).error.type]).toEqual([
    "idempotency_in_progress",
    "conflict",
  ]);
  gate.open();
  const [first, again] = [await running, await send()];
  expect([first.json.data.status, again.text]).toEqual(["succeeded", first.text]);
  expect([first, again].map(({ headers }) => headers.get("idempotent-replayed"))).toEqual([null, "true"]);
  expect([(await send(other)).status, await spent(account)]).toEqual([422, "20000000"]);
  expect((await send(job, "two")).json.data.status).toBe("succeeded");

  await gateway.db.sql("delete from schedule_runs where id = $1", first.json.data.generation_id);
  expect([(await send()).error.type, await spent(account)]).toEqual(["reply_not_kept", "40000000"]);
});

describe("what is kept", () => {
  test("of the longest prompt is all of it, and of a longer reply its start", async () => {
    const prompt = "é".repeat(MAX_PROMPT_BYTES / 2);
    const reply = answer("€".repeat(MAX_KEPT_REPLY_BYTES));
    const { provider, job } = await setUp({ prompt, max_cost_usd: 1, offer: { reply } });
    const run = await job.run();
    expect(provider.calls[0].body.messages[0].content === prompt).toBe(true);
    expect(run).toMatchObject({ reply_truncated: true, response_body: null, finish_reason: "stop" });
    expect(run.reply === "€".repeat(174_762)).toBe(true);
  });

  test("is sealed, and deleting the schedule takes its runs and its key", async () => {
    const { account, provider, job } = await setUp({
      prompt: marker("prompt"),
      offer: { reply: answer(marker("answer")) },
    });
    const { reply, receipt_salt } = await job.run();
    provider.reply = error(400, marker("error"));
    expect([reply, (await job.run()).failure_message]).toEqual([
      marker("answer"),
      expect.stringContaining(marker("error")),
    ]);
    await job.edit({ prompt: marker("edit") });
    for (const path of [`${PATH}/${STEM}`, `${PATH}?cursor=${STEM}`, `${job.path}/runs?cursor=${STEM}`]) {
      expect((await account.request("GET", path)).error).toBeDefined();
    }
    expect(placesWith(await everythingKept(gateway), [STEM, receipt_salt])).toEqual([]);

    const rows = () =>
      Promise.all(
        ["schedules where id", "schedule_runs where schedule_id", "data_keys where id"].map((where) =>
          count(`${where} = $1`, job.id),
        ),
      );
    expect(await rows()).toEqual([1, 2, 1]);
    await times(3, () => account.request("DELETE", job.path));
    expect(await rows()).toEqual([0, 0, 0]);
    expect((await audited(account)).filter(({ action }) => action === "schedule.deleted")).toHaveLength(1);
  });
});
