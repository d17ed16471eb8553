import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../core/time.ts";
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
import { chatLines, outcomeOf, submitFile } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { HELLO } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { addWebhook, dataOf, prefer } from "../support/notices.ts";
import { addMember, addTeam } from "../support/passkey.ts";
import { probeOf } from "../support/probe.ts";
import { answer, usage } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER, variables: { ALLOW_LOOPBACK: "true" } });

const ASKS = { approval: { above_usd: 0.005 } };
const REQUIRED = "403 agent_approval_required above_approval_amount";
const INVALID = "403 agent_approval_invalid approval_invalid";
const skip = (ms) => probeOf(gateway).skip(ms);

async function open(rulebook = ASKS, offer = { spec: A_CENT }) {
  const [account, provider] = [await gateway.account(), await gateway.offer(offer)];
  const decide = (id, answer = "approve", by = account, body = undefined) =>
    by.request("POST", `${APPROVALS}/${id}/${answer}`, body);
  return { account, provider, model: provider.model, agent: await addAgent(account, rulebook), decide };
}

describe("an approval", () => {
  test("is asked for, polled, given and used once", async () => {
    const { account, agent, provider, model, decide } = await open({ ...ASKS, caps: { per_day_usd: 2 } });
    const id = await askFor(agent, model);
    const status = async () => (await agent.data("GET", `${APPROVALS}/${id}`)).status;
    expect([await askFor(agent, model), await status()]).toEqual([id, "pending"]);
    expect(told(await agent.chat(model, {}, approved(id)))).toBe(REQUIRED);
    expect(await account.data("GET", `${APPROVALS}?status=pending`)).toMatchObject([
      {
        intent: { models: [model], max_cost_usd: "0.01", tools: [] },
        context: "It has spent $0 in the last 24 hours, of a cap of $2.",
        can_decide: true,
      },
    ]);
    expect((await account.data("GET", agent.path)).state).toBe("waiting");
    expect(provider.calls).toEqual([]);

    for (const _ of ["first", "again"]) expect((await decide(id)).json.data.status).toBe("approved");
    expect(told(await decide(id, "deny"))).toBe("409 conflict");
    expect([told(await agent.chat(model, {}, approved(id))), await status()]).toEqual(["200", "used"]);
    expect(told(await agent.chat(model, {}, approved(id)))).toBe(INVALID);
    expect(await askFor(agent, model)).not.toBe(id);
  });

  test("is used by one of 20 racing calls", async () => {
    const { account, agent, provider, model, decide } = await open();
    const id = await askFor(agent, model);
    await decide(id);
    const replies = await Promise.all(Array.from({ length: 20 }, () => agent.chat(model, {}, approved(id))));
    expect(replies.map(told).sort()).toEqual(["200", ...Array(19).fill(INVALID)]);
    expect([provider.calls.length, (await account.credits()).total_usage]).toEqual([1, 0.01]);
  });

  test("works on every route, and reaches the Anthropic SDK", async () => {
    const { agent, model, decide } = await open();
    for (const { path, body } of SPENDING) {
      const send = (init) => agent.request("POST", path, body(model), init);
      const id = (await send()).headers.get("x-agent-approval-id");
      await decide(id);
      expect([path, (await send(approved(id))).status]).toEqual([path, 200]);
    }
    const client = new Anthropic({ baseURL: gateway.url, apiKey: agent.key, maxRetries: 0 });
    const failure = await client.messages
      .create({ model, messages: HELLO, max_tokens: 9 })
      .catch((error) => error);
    expect(failure.error.error).toMatchObject({
      code: "agent_approval_required",
      approval_id: expect.stringMatching(/^apr_/),
    });
  });

  test("cannot be spent on another prompt, tool, model, price or key, and is not lost by the trying", async () => {
    const { account, agent, provider, model, decide } = await open();
    const id = await askFor(agent, model);
    await decide(id);
    const others = [
      { messages: [{ role: "user", content: "Hellp" }] },
      { tools: [{ type: "function", function: { name: "shell" } }] },
      { model: (await gateway.offer({ spec: A_CENT })).model },
    ];
    for (const other of others) expect(told(await agent.chat(model, other, approved(id)))).toBe(INVALID);
    for (const key of [await openSession(agent), await addAgent(account, ASKS)])
      expect(told(await key.chat(model, {}, approved(id)))).toBe(INVALID);
    const priceAt = (request) =>
      gateway.offer({ id: provider.id, model, spec: { pricing: { ...A_CENT.pricing, request } } });
    await priceAt("0.011");
    expect(told(await agent.chat(model, {}, approved(id)))).toBe(INVALID);
    await priceAt("0.009");
    expect(told(await agent.chat(model, {}, approved(id)))).toBe("200");
    expect(told(await agent.chat(model, {}, approved("yes")))).toBe("400 invalid_request");
  });

  test("of a session is seen by its parent, and not by its siblings", async () => {
    const { agent, model } = await open();
    const [asker, sibling] = [await openSession(agent), await openSession(agent)];
    const id = await askFor(asker, model);
    const read = async (client) => (await client.request("GET", `${APPROVALS}/${id}`)).status;
    expect(await Promise.all([agent, asker, sibling].map(read))).toEqual([200, 200, 404]);
  });

  test("that was given once cannot be said to have raised the amount", async () => {
    const { agent, account, model, decide } = await open();
    const id = await askFor(agent, model);
    const { allow_sha256: sha256 } = await account.data("GET", `${APPROVALS}/${id}`);
    await decide(id);
    expect(told(await decide(id, "approve-and-allow", account, { sha256 }))).toBe("409 conflict");
  });

  test("covers whichever provider the second try draws", async () => {
    const { agent, model, decide } = await open();
    await gateway.offer({ model, spec: { pricing: { ...A_CENT.pricing, request: "0.011" } } });
    for (let seed = 0; seed < 8; seed++) {
      const request = { seed, provider: { allow_fallbacks: false } };
      const id = await askFor(agent, model, request);
      expect((await decide(id)).json.data.intent.max_cost_usd).toBe("0.011");
      expect(told(await agent.chat(model, request, approved(id)))).toBe("200");
    }
  });

  test("bounds the charge of a provider that reports too much", async () => {
    const { agent, model, decide } = await open(
      { approval: { above_usd: 0 } },
      { reply: answer("Long.", usage(10, 900)) },
    );
    const id = await askFor(agent, model, { max_tokens: 10 });
    const { max_cost_usd } = (await decide(id)).json.data.intent;
    expect((await agent.chat(model, { max_tokens: 10 }, approved(id))).usage.cost).toBe(Number(max_cost_usd));
  });

  test("never lifts a denial or a stop, and outlasts a want of credit", async () => {
    const { account, agent, model, decide } = await open();
    const id = await askFor(agent, model);
    await decide(id);
    const call = async () => told(await agent.chat(model, {}, approved(id)));
    await account.data("PUT", `${agent.path}/policy`, { ...ASKS, caps: { per_hour_usd: 0 } });
    expect(await call()).toBe("403 agent_policy_denied hour_over_cap");
    await account.data("PUT", `${agent.path}/policy`, ASKS);
    await account.data("POST", `${agent.path}/kill`);
    expect(await call()).toBe("403 agent_killed stopped");
    await account.data("POST", `${agent.path}/resume`);
    await account.data("PATCH", `/api/v1/keys/${agent.hash}`, { limit: 0 });
    expect(await call()).toBe("402 key_limit_exceeded");
    await account.data("PATCH", `/api/v1/keys/${agent.hash}`, { limit: null });
    expect(await call()).toBe("200");
  });

  test("is used once when ADMIT's answer is lost, and shares an Idempotency-Key with its first try", async () => {
    const { agent, provider, model, decide } = await open();
    const call = (headers) => agent.chat(model, {}, { headers: { "idempotency-key": "once", ...headers } });
    const id = (await call()).error.approval_id;
    await decide(id);
    const first = await call({ "x-agent-approval": id, "x-sabotage": "admit retries" });
    expect([first.status, (await call({ "x-agent-approval": id })).receipt]).toEqual([200, first.receipt]);
    expect(provider.calls).toHaveLength(1);
  });

  test("that is denied stays so, and is no breach", async () => {
    const { account, agent, model, decide } = await open({ ...ASKS, on_breach: "kill" });
    const id = await askFor(agent, model);
    await decide(id, "deny");
    for (const init of [approved(id), {}])
      expect(told(await agent.chat(model, {}, init))).toBe("403 agent_approval_denied approval_denied");
    expect((await account.data("GET", agent.path)).killed).toBe(false);
  });

  test("is told at once in quiet hours, is recalled once, and lasts 15 minutes from its asking", async () => {
    const { account, agent, model, decide } = await open();
    const clock = async (ms) => new Date((await skip(0)) + ms).toISOString().slice(11, 16);
    await prefer(account, {
      quiet_hours: { from: await clock(-HOUR_MS), to: await clock(3 * HOUR_MS), time_zone: "UTC" },
    });
    const webhook = await addWebhook(account, { events: ["approval_requested"] });
    const [ignored, late] = [await askFor(agent, model), await askFor(agent, model, { seed: 1 })];
    const ringAfter = async (minutes) => {
      await skip(minutes * MINUTE_MS);
      await probeOf(gateway).object("ACCOUNTS", account.id).ring();
      return (await dataOf(account, "approval_reminder")).map(({ approval_id }) => approval_id);
    };
    expect(await ringAfter(9)).toEqual([]);
    expect((await webhook.got(2)).map(({ json }) => json.data.approval_id).sort()).toEqual(
      [ignored, late].sort(),
    );
    await decide(late);
    expect([await ringAfter(1), await ringAfter(1), await ringAfter(4)]).toEqual(Array(3).fill([ignored]));
    expect((await decide(ignored)).error.message).toContain("has expired");
    expect(told(await agent.chat(model, { seed: 1 }, approved(late)))).toBe(INVALID);
    await ringAfter(60);
    expect(await account.data("GET", APPROVALS)).toEqual([]);
  });

  test("is asked for outside working hours", async () => {
    const now = new Date(await skip(0));
    const days = [["mon", "tue", "wed", "thu", "fri", "sat", "sun"][(now.getUTCDay() + 2) % 7]];
    const work_hours = { time_zone: "Asia/Tokyo", days, start: "09:00", end: "17:00", outside: "ask" };
    const { account, agent, model, decide } = await open({ work_hours });
    const { error } = await agent.chat(model);
    const { next_work_at } = await account.data("GET", agent.path);
    expect([next_work_at, error.message]).toEqual([
      expect.stringContaining("T00:00:00"),
      expect.stringContaining(next_work_at),
    ]);
    expect((await decide(error.approval_id)).json.data.allow_sha256).toBe(null);
    expect(told(await agent.chat(model, {}, approved(error.approval_id)))).toBe("200");
  });

  test("is not made for a batch's line, nor past 20 that are waiting", async () => {
    const { account, agent, model } = await open();
    const { failures } = await outcomeOf(agent, submitFile(agent, chatLines(model, 2)));
    expect(JSON.stringify(failures)).toContain("cannot_wait");
    const replies = await Promise.all(Array.from({ length: 21 }, (_, seed) => agent.chat(model, { seed })));
    expect(replies.map(told).sort()).toEqual([
      ...Array(20).fill(REQUIRED),
      "403 agent_policy_denied above_approval_amount cannot_wait",
    ]);
    const first = (await account.request("GET", `${APPROVALS}?limit=15`)).json;
    const rest = await account.data("GET", `${APPROVALS}?cursor=${first.next_cursor}`);
    expect(new Set([...first.data, ...rest].map(({ id }) => id)).size).toBe(20);
  });

  test("is not made past 1,000 that are open in an account, and those that are over make room", async () => {
    const account = await gateway.account();
    const ask = (agent, at) => agent.data("POST", DECISIONS, { name: `mail.${at}` });
    const rulebook = { actions: { ask: ["*"] } };
    const ids = [];
    while (ids.length < 1000) {
      const agent = await addAgent(account, rulebook);
      const answers = await Promise.all(Array.from({ length: 20 }, (_, at) => ask(agent, at)));
      ids.push(...answers.map(({ approval_id }) => approval_id));
    }
    const last = await addAgent(account, rulebook);
    expect((await ask(last, 0)).reasons.at(-1).code).toBe("cannot_wait");
    await skip(15 * MINUTE_MS);
    expect((await ask(last, 0)).decision).toBe("ask");
    const read = async (id) => (await account.request("GET", `${APPROVALS}/${id}`)).status;
    expect((await Promise.all(ids.slice(0, 20).map(read))).filter((status) => status === 404)).toHaveLength(
      1,
    );
  });

  test("can raise the amount above which its agent asks, under the rulebook that was read", async () => {
    const { account, agent, model, decide } = await open();
    const id = await askFor(agent, model);
    const allow = (sha256) => decide(id, "approve-and-allow", account, { sha256 });
    expect(told(await allow("0".repeat(64)))).toBe("409 conflict");
    expect(
      (await allow((await account.data("GET", `${APPROVALS}/${id}`)).allow_sha256)).json.data.status,
    ).toBe("approved");
    expect((await account.data("GET", `${agent.path}/policy/versions`))[0]).toMatchObject({
      source: "approve_and_allow",
      policy: { approval: { above_usd: 0.01 } },
    });
    expect(told(await agent.chat(model, { seed: 2 }))).toBe("200");
  });
});

describe("an approver", () => {
  test("is never the agent, its session or another agent", async () => {
    const { account, model, decide } = await open();
    const [agent, peer] = await Promise.all([1, 2].map(() => addAgent(account, ASKS, { scope: "account" })));
    const session = await openSession(agent);
    for (const id of [await askFor(agent, model), await askFor(session, model)])
      for (const by of [agent, session, peer]) expect((await decide(id, "approve", by)).status).toBe(403);
    const own = await account.request("PATCH", agent.path, { approvers: [agent.hash] });
    expect([own.status, own.error.param]).toEqual([400, "approvers"]);
  });

  test("is an owner or an admin, or else only those who were chosen, while they are members", async () => {
    const { account, model, decide } = await open();
    const team = await addTeam(account);
    const [admin, viewer] = [
      await addMember(gateway, account, team, "admin"),
      await addMember(gateway, account, team, "viewer"),
    ];
    const agent = await addAgent(admin, ASKS);
    let seed = 0;
    const outcomes = async () => {
      const statuses = [];
      for (const by of [account, admin, viewer])
        statuses.push((await decide(await askFor(agent, model, { seed: seed++ }), "approve", by)).status);
      return statuses;
    };
    expect(await outcomes()).toEqual([200, 200, 403]);
    await admin.data("PATCH", agent.path, { approvers: [viewer.id] });
    expect(await outcomes()).toEqual([403, 403, 200]);
    expect((await dataOf(admin, "approval_decided")).at(-1).actor).toBe(viewer.id);
    await account.data("DELETE", `/api/v1/teams/${team.id}/members/${viewer.id}`);
    expect(await outcomes()).toEqual([403, 403, 401]);
    expect((await admin.data("GET", agent.path)).approvers).toEqual([]);
  });
});

describe("the guard", () => {
  const actions = { allow: ["pay.*"], targets: { allow: ["0xAB*"] }, per_day_usd: 100, ask_above_usd: 50 };
  const pay = (amount_usd, more) => ({ name: "pay.bank", target: "0xabcd", amount_usd, ...more });
  const ask = async (agent, action, init) => {
    const { decision, reasons, ...rest } = await agent.data("POST", DECISIONS, action, init);
    return { ...rest, said: [decision, ...reasons.map(({ code }) => code)].join(" ") };
  };

  test("counts an action as it is allowed, and then as it is reported", async () => {
    const { agent } = await open({ actions });
    const report = (id, outcome, by = agent) => by.request("POST", `${DECISIONS}/${id}/outcome`, outcome);
    const [first, second] = [await ask(agent, pay(50)), await ask(agent, pay(50))];
    expect((await ask(agent, { name: "mail", amount_usd: 1 })).said).toBe(
      "deny action_not_allowed target_not_allowed actions_day_over_cap",
    );
    expect((await report(first.id, { status: "skipped" }, await openSession(agent))).status).toBe(404);
    for (const _ of ["first", "again"])
      expect((await report(first.id, { status: "skipped" })).status).toBe(200);
    expect((await report(first.id, { status: "executed" })).status).toBe(409);
    expect((await report(second.id, { status: "executed", amount_usd: 60 })).json.data.over_allowed).toBe(
      true,
    );
    expect([(await ask(agent, pay(41))).said, (await ask(agent, pay(40))).said]).toEqual([
      "deny actions_day_over_cap",
      "allow",
    ]);
  });

  test("lets racing actions have only the day's cap, and counts one whose answer was lost once", async () => {
    const { agent } = await open({ actions });
    await ask(agent, pay(10), { headers: { "x-sabotage": "decide retries" } });
    const answers = await Promise.all(Array.from({ length: 20 }, () => ask(agent, pay(30))));
    expect(answers.filter(({ said }) => said === "allow")).toHaveLength(3);
  });

  test("asks for an approval, which is for those very details", async () => {
    const { agent, decide } = await open({ actions });
    const action = pay(60, { digest: "a".repeat(64) });
    const { said, approval_id: id } = await ask(agent, action);
    expect([said, (await decide(id)).json.data.intent]).toMatchObject([
      "ask above_approval_amount",
      { target: "0xabcd", amount_usd: "60" },
    ]);
    for (const other of [{ digest: "b".repeat(64) }, { target: "0xabce" }, { amount_usd: 61 }])
      expect((await ask(agent, { ...action, ...other }, approved(id))).said).toBe("deny approval_invalid");
    expect((await ask(agent, action, approved(id))).said).toBe("allow");
  });

  test("denies all to a key that has no rulebook, or is stopped", async () => {
    const { account, agent } = await open({});
    const { id } = await ask(agent, pay(1));
    await account.data("POST", `${agent.path}/kill`);
    expect([(await ask(account, pay(1))).said, (await ask(agent, pay(1))).said]).toEqual([
      "deny no_rulebook",
      "deny stopped",
    ]);
    expect(
      (await agent.data("POST", `${DECISIONS}/${id}/outcome`, { status: "executed" })).over_allowed,
    ).toBe(false);
  });
});

test("nothing of a request that is allowed, denied or approved is kept, but the tools' names that a rule or an approver needs", async () => {
  const { account, agent, model, decide } = await open(ASKS, {
    spec: A_CENT,
    reply: answer(marker("answer")),
  });
  const request = (name) => ({
    messages: [{ role: "user", content: marker("prompt") }],
    tools: [{ type: "function", function: { name, description: marker("description") } }],
  });
  const id = await askFor(agent, model, request("visible_tool"));
  await decide(id);
  await agent.chat(model, request(marker("unapproved")), approved(id));
  expect((await agent.chat(model, request("visible_tool"), approved(id))).text).toContain(STEM);
  for (const rulebook of [{}, { lanes: ["attested"] }])
    await (await addAgent(account, rulebook)).chat(model, request(marker("tool")));
  await gateway.expectReconciled();
  const kept = await everythingKept(gateway);
  expect(placesWith(kept, [STEM])).toEqual([]);
  expect(placesWith(kept, ["visible_tool"])).toContain("ACCOUNTS: approvals");
});
