// An agent's chain of events, its activity, the guard's links and replay.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { checkAudit } from "../../cli/verify/audit.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import {
  A_CENT,
  APPROVALS,
  addAgent,
  approved,
  askFor,
  DECISIONS,
  openSession,
  told,
} from "../support/agents.ts";
import { runCli } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { scratchDir } from "../support/database.ts";
import { startGateway, useGateway } from "../support/gateway.ts";
import { probeOf } from "../support/probe.ts";
import { CALL, recordSteps, VERIFY } from "../support/record-steps.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER, variables: { GENERATION_RETENTION: "40d" } });
const { open, rotate, keysOf, withPast } = recordSteps(gateway);

const TAG = "ab".repeat(32);
const tagged = { headers: { "x-waybill-decision-tag": TAG } };
const TOOLS = [{ type: "function", function: { name: "shell", parameters: {} } }];

const exportOf = async (client, { path }, query = "") =>
  (await client.request("GET", `${path}/events${query}`)).json;

describe("an agent's chain", () => {
  test("has all that happened to it, through sessions and a rotation, and none of anyone's words", async () => {
    const { account, model, agent } = await open({ approval: { above_usd: 0 }, actions: { deny: ["rm"] } });
    const id = await askFor(agent, model);
    await account.data("POST", `${APPROVALS}/${id}/approve`);
    const call = await agent.chat(model, {}, approved(id));
    const session = await openSession(agent, { name: "WORDS", metadata: { a: "WORDS" } });
    await session.data("POST", DECISIONS, { name: "rm" });
    await agent.data("DELETE", session.path);
    const next = await rotate(account, agent);
    const action = await next.data("POST", DECISIONS, { name: "pay", amount_usd: 2 });
    await next.data("POST", `${DECISIONS}/${action.id}/outcome`, { status: "executed", amount_usd: 3 });
    await account.data("PATCH", next.path, { quiet_after_hours: 1 });
    await account.data("POST", `${next.path}/kill`, { reason: "WORDS" });
    await account.data("POST", `${next.path}/resume`);
    await account.data("DELETE", `${next.path}/policy`);

    const page = await exportOf(account, next);
    expect(page.data.map(({ action }) => action)).toEqual([
      ...["agent.rulebook_saved", "call.asked", "approval.requested", "approval.approved", "approval.used"],
      ...[
        "call.allowed",
        "session.opened",
        "action.denied",
        "session.closed",
        "action.allowed",
        "action.reported",
      ],
      ...["agent.edited", "agent.stopped", "agent.resumed", "agent.rulebook_removed"],
    ]);
    expect(page.data[5]).toMatchObject({
      actor: agent.hash,
      subject: call.id,
      details: { models: [model], max_pico: "10000000000", approval_id: id },
    });
    expect(JSON.stringify(page)).not.toMatch(/WORDS|Hello/);
    expect(page).toMatchObject({ chain: `agent:${agent.hash}`, retention_seconds: 90 * 86_400 });
    expect((await checkAudit([page], await keysOf()))[0]).toContain("is sound: 15 entries");
  });

  test("is checked by the command, against the log too, and an edit is found", async () => {
    const { account, model, agent } = await open();
    await Promise.all(Array.from({ length: 20 }, () => agent.chat(model)));
    const page = await exportOf(account, agent);
    await gateway.stack.fire("* * * * *");
    const env = { WAYBILL_API_KEY: account.key };
    const fetched = await runCli(["verify", "audit", "--agent", agent.hash, "--url", gateway.url], { env });
    expect([fetched.code, fetched.stdout[0]]).toEqual([0, expect.stringContaining("is sound: 21 entries")]);
    expect(fetched.stdout).toContain("Entries up to 21 are as they were when the log recorded them.");

    page.data[7].details.max_pico = "1";
    const file = join(scratchDir(), "events.json");
    writeFileSync(file, JSON.stringify(page));
    const edited = await runCli(["verify", "audit", file]);
    expect([edited.code, edited.stderr[0]]).toEqual([1, expect.stringContaining("BROKEN: entry 8")]);
  });

  test("cannot be changed in Postgres, and takes a repeated shipment once", async () => {
    const { account, agent } = await open();
    await agent.data("POST", DECISIONS, { name: "mail" });
    const before = await exportOf(account, agent);
    for (const change of [
      "update agent_events set actor = ''",
      "delete from agent_events",
      "truncate agent_events",
    ])
      await expect(gateway.db.sql(change)).rejects.toThrow(/append-only/);

    const [{ journal_seq }] = await gateway.db.sql(
      "select * from audit_chains where chain = $1",
      before.chain,
    );
    const change = {
      type: "agent_fell_quiet",
      line: agent.hash,
      keyHash: agent.hash,
      teamId: null,
      activeAt: 0,
    };
    const bridge = await startNeonBridge(gateway.db);
    onTestFinished(() => bridge.close());
    const db = connect(bridge.connectionString, `${bridge.url}/sql`);
    await shipEntries(db, account.id, [{ seq: Number(journal_seq), at: Date.now(), change }]);
    expect((await exportOf(account, agent)).data).toEqual(before.data);

    // A page that is sent again may have grown.
    const other = { ...change, line: "overlap" };
    const entriesAt = (...places) => places.map((seq) => ({ seq, at: Date.now(), change: other }));
    await shipEntries(db, account.id, entriesAt(1));
    await shipEntries(db, account.id, entriesAt(1, 2, 4));
    const rows = await gateway.db.sql(
      "select * from agent_events where chain = 'agent:overlap' order by seq",
    );
    expect(rows.map((row) => Number(row.journal_seq))).toEqual([1, 2, 4]);
  });

  test("loses what is older than 90 days, and the rest verifies", async () => {
    const account = await gateway.account();
    const ages = [92, 91, 89].map((days) => ({
      ageMs: days * DAY_MS,
      action: "call.allowed",
      details: CALL,
    }));
    const agent = await withPast(account, ages);
    const { counts } = await gateway.admin.data("POST", "/admin/jobs/retention/run");
    const page = await exportOf(account, agent);
    expect([counts["agent_events.purge_chain"], page.checkpoint.seq, page.data.length]).toEqual([2, 2, 2]);
    expect((await checkAudit([page], await keysOf()))[0]).toContain("is sound: 2 entries");
  });

  test("comes in pages of a bounded size, and is sound while it is empty", async () => {
    const account = await gateway.account();
    const details = { ...CALL, tools: Array.from({ length: 128 }, () => "t".repeat(200)) };
    const agent = await withPast(
      account,
      Array(330).fill({ ageMs: HOUR_MS, action: "call.allowed", details }),
    );
    const first = await exportOf(account, agent);
    const pages = [first, await exportOf(account, agent, `?cursor=${first.next_cursor}`)];
    expect(first.data.length).toBeLessThan(330);
    expect((await checkAudit(pages, await keysOf()))[0]).toContain("is sound: 331 entries");
    const replayed = await account.data("POST", `${agent.path}/replay`, { policy: {} });
    expect(replayed.truncated).toBe(true);

    const empty = await exportOf(account, { path: `/api/v1/agents/${(await account.newKey()).hash}` });
    expect((await checkAudit([empty], await keysOf()))[0]).toContain("is sound: 0 entries");
  });
});

describe("activity and the guard's decisions", () => {
  test("join rulings to receipts and outcomes, and link by tag both ways within one agent", async () => {
    const { account, model, agent } = await open({ tools: { deny: ["shell"] } });
    const [session, other] = [await openSession(agent), await addAgent(account)];
    const call = await session.chat(model, {}, tagged);
    const strangers = await other.chat(model, {}, tagged);
    await agent.chat(model, { tools: TOOLS });
    const next = await rotate(account, agent);
    const { id } = await next.data("POST", DECISIONS, {
      name: "pay",
      amount_usd: 2,
      digest: TAG.toUpperCase(),
    });
    await next.data("POST", `${DECISIONS}/${id}/outcome`, { status: "executed", amount_usd: 2.5 });
    const unlinked = await session.data("POST", DECISIONS, { name: "mail" });

    const activity = (query) =>
      account.request("GET", `${next.path}/activity?${query}`).then(({ json }) => json);
    expect((await activity("only=calls")).data).toMatchObject([
      {
        ruling: { decision: "deny", reasons: ["tool_not_allowed"], intent: { tools: ["shell"] } },
        call: null,
      },
      {
        subject: call.id,
        actor: session.hash,
        call: { receipt: call.receipt, cost_usd: "0.01", decision_ids: [id] },
      },
    ]);
    const outcome = { status: "executed", amount_usd: "2.5", over_allowed: true };
    const first = await activity("only=actions&limit=2");
    const second = await activity(`only=actions&limit=2&cursor=${first.next_cursor}`);
    expect(second).toMatchObject({ data: [{ subject: id, outcome }], next_cursor: null });
    expect((await activity("only=refusals")).data).toHaveLength(1);

    const decision = { id, key_hash: next.hash, decision: "allow", outcome, calls: [{ id: call.id, model }] };
    expect(await next.data("GET", `${DECISIONS}/${id}`)).toMatchObject(decision);
    const idsOf = async (client, query = "") =>
      (await client.data("GET", `${DECISIONS}?${query}`)).map(({ id }) => id);
    expect(await idsOf(account)).toEqual([unlinked.id, id]);
    expect(await idsOf(account, `limit=1&cursor=${unlinked.id}`)).toEqual([id]);
    expect(await idsOf(account, `receipt_id=${call.id}`)).toEqual([id]);
    expect(await idsOf(account, `digest=${TAG}&key_hash=${next.hash}`)).toEqual([id]);
    expect(await idsOf(account, `receipt_id=${strangers.id}`)).toEqual([]);
    expect(await idsOf(other, `receipt_id=${call.id}`)).toEqual([]);
    expect(await idsOf(session)).toEqual([unlinked.id]);
    expect(told(await session.request("GET", "/api/v1/agents/me/activity"))).toBe("403 insufficient_scope");
  });
});

describe("a replay", () => {
  const replay = (account, { path }, policy, days) =>
    account.data("POST", `${path}/replay`, { policy, days });

  test("says what a draft would have changed, and what the record lacks, and keeps nothing", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    const key = await account.newKey();
    const agent = { ...key, path: `/api/v1/agents/${key.hash}` };
    await agent.chat(model);
    await account.data("PUT", `${agent.path}/policy`, { actions: { deny: ["rm"] } });
    const ids = [];
    for (let count = 0; count < 4; count++) ids.push((await agent.chat(model, { tools: TOOLS })).id);
    const { id } = await agent.data("POST", DECISIONS, { name: "rm" });
    const before = await exportOf(account, agent);

    const report = await replay(account, agent, { caps: { per_day_usd: 0.03 }, tools: { deny: ["shell"] } });
    expect(report).toMatchObject({
      ...{ requests: 6, truncated: false, changed: 3, spent_usd: "0.05", withheld_usd: "0.02" },
      was: { allow: 5, deny: 1, ask: 0 },
      would: { allow: 4, deny: 2, ask: 0 },
      reasons: [{ code: "day_over_cap", count: 2 }],
      changes: [{ id: ids[2], would: "deny" }, { id: ids[3] }, { id, was: "deny", would: "allow" }],
      unknown: { tools: 5, worst_cases: 1, costs: 1, autonomy: false },
    });
    const stopping = await replay(account, agent, { breakers: { requests_per_minute: 2 } });
    expect(stopping).toMatchObject({ stops: [{ cause: "breaker:requests_per_minute" }], would: { deny: 4 } });
    expect((await exportOf(account, agent)).head).toEqual(before.head);
  });

  test("of the live rulebook changes nothing, although calls began and ended in one millisecond", async () => {
    const spec = { pricing: { prompt: "0", completion: "0.00001" } };
    const [account, { model }] = [await gateway.account(), await gateway.offer({ spec })];
    // Room for three holds, each of which is far more than its charge.
    const policy = { caps: { per_day_usd: 0.035 } };
    const agent = await addAgent(account, policy);
    const work = async () => {
      for (let count = 0; count < 10; count++) await agent.chat(model);
    };
    await Promise.all(Array.from({ length: 8 }, work));
    const report = await replay(account, agent, policy);
    expect(report).toMatchObject({ requests: 80, changed: 0 });
    expect(report.was.deny).toBeGreaterThan(0);
  });

  test("counts a call among the unknown if only its first tools were recorded", async () => {
    const policy = { tools: { deny: ["shell"] } };
    const { account, model, agent } = await open(policy);
    const others = Array.from({ length: 128 }, (_, n) => ({ type: "function", function: { name: `t${n}` } }));
    await agent.chat(model, { tools: [...others, ...TOOLS] });
    await agent.chat(model, { tools: TOOLS });
    expect(await replay(account, agent, policy)).toMatchObject({ changed: 1, unknown: { tools: 1 } });
  });

  test("takes the newest of too long a history, and says from when", async () => {
    const account = await gateway.account();
    const aged = (_, index) => ({
      ageMs: 2 * DAY_MS - index * 10_000,
      action: "call.allowed",
      details: CALL,
    });
    const agent = await withPast(account, Array.from({ length: 10_100 }, aged));
    expect(await replay(account, agent, {})).toMatchObject({ truncated: true, requests: 9999 });
    expect(await replay(account, agent, {}, 1)).toMatchObject({ truncated: false, requests: 1459 });
  });

  test("is limited to ten a minute, and names a draft's fault", async () => {
    const { account, agent } = await open();
    const send = (body) => account.request("POST", `${agent.path}/replay`, body);
    expect((await send({ policy: {}, days: 8 })).error.message).toContain("days");
    expect((await send({ policy: { cap: {} } })).error.message).toContain("cap");
    const statuses = [];
    while (statuses.length < 11) statuses.push((await send({ policy: {} })).status);
    expect(statuses).toEqual([...Array(10).fill(200), 429]);
  });
});

test("an account that is rebuilt from Postgres keeps its actions' caps, and takes their outcomes", async () => {
  const first = await startGateway();
  onTestFinished(first.stop);
  const { account, agent } = await open({ actions: { per_day_usd: 10, per_hour: 4 } }, first);
  const act = (client, amount_usd) => client.data("POST", DECISIONS, { name: "pay", amount_usd });
  const report = (client, { id }, body) => client.request("POST", `${DECISIONS}/${id}/outcome`, body);
  const [reported, , open3] = [await act(agent, 5), await act(agent, 2), await act(agent, 3)];
  await report(agent, reported, { status: "executed", amount_usd: 4 });
  await first.expectReconciled();

  const rebuilt = await startGateway({ database: first.db, secretsFrom: first });
  onTestFinished(rebuilt.stop);
  const again = clientOf(rebuilt.url, agent.key);
  const codes = async (usd) => (await act(again, usd)).reasons.map(({ code }) => code);
  expect(await codes(1.01)).toEqual(["actions_day_over_cap"]);
  expect((await report(again, open3, { status: "failed" })).status).toBe(200);
  expect([await codes(4), await codes(0)]).toEqual([[], ["actions_hour_over_cap"]]);
  const page = await exportOf(clientOf(rebuilt.url, account.key), agent);
  expect((await checkAudit([page], null))[0]).toContain("is sound: 9 entries");
});

// Last, since it moves the clock.
test("with time, silence is recorded, earlier work counts in a replay, and what was signed expires", async () => {
  const { account, model, agent } = await open();
  await account.data("PATCH", agent.path, { quiet_after_hours: 2 });
  const work = async () => [
    await agent.chat(model),
    await agent.data("POST", DECISIONS, { name: "pay", amount_usd: 1 }),
  ];
  await work();
  const { id, signed } = await account.data("POST", `${agent.path}/track-records`, {});
  const { slug } = await account.data("PUT", `${agent.path}/profile`, {
    name: "A",
    at_least: { calls: 1 },
    track_record_id: id,
  });
  await probeOf(gateway).skip(13 * HOUR_MS);
  await probeOf(gateway).object("ACCOUNTS", account.id).ring();
  expect((await exportOf(account, agent)).data.at(-1).action).toBe("agent.fell_quiet");
  await work();
  await probeOf(gateway).skip(12 * HOUR_MS);
  const policy = { caps: { per_day_usd: 0.015 }, actions: { per_day_usd: 1.5 } };
  const { changes } = await account.data("POST", `${agent.path}/replay`, { policy, days: 1 });
  expect(changes.map(({ reasons }) => reasons)).toEqual([["day_over_cap"], ["actions_day_over_cap"]]);

  await probeOf(gateway).skip(6 * DAY_MS);
  expect(await gateway.anonymous.data("POST", VERIFY, { signed })).toMatchObject({
    reason: "It has expired.",
  });
  expect(await gateway.anonymous.data("GET", `/api/v1/agent-profiles/${slug}`)).toMatchObject({
    certificate: null,
    track_record: null,
  });
  expect(await account.data("GET", `${agent.path}/track-records`)).toEqual([]);
});
