import { describe, expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { agentSteps, calls, DENIED } from "../support/agent-steps.ts";
import { A_CENT, addAgent, openSession, told } from "../support/agents.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { addAlert } from "../support/notices.ts";
import { probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { gated } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";
import { rotated } from "../support/shaping.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER });
const { open, skip, ring } = agentSteps(gateway);

describe("a session", () => {
  test("has a budget of its own, within its parent's rules, limit and guardrails", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { caps: { per_day_usd: 0.03 } }, { limit: 0.04 });
    await account.data("PUT", `/api/v1/keys/${agent.hash}/guardrails`, { max_input_chars: 10 });
    const metadata = { run: 7, costPico: "not a number" };
    const [small, large] = [
      await openSession(agent, { budget_usd: 0.02, metadata }),
      await openSession(agent, { budget_usd: 9 }),
    ];
    expect(await calls(small, provider.model, 3)).toEqual(["200", "200", "402 session_budget_exceeded"]);
    expect(await calls(large, provider.model, 2)).toEqual(["200", `${DENIED} day_over_cap`]);
    expect(
      told(await large.chat(provider.model, { messages: [{ role: "user", content: "a".repeat(11) }] })),
    ).toBe("400 guardrail_blocked");
    await account.data("DELETE", `${agent.path}/policy`);
    expect(await calls(large, provider.model, 2)).toEqual(["200", "402 key_limit_exceeded"]);

    expect(await agent.data("GET", small.path)).toMatchObject({
      status: "spent",
      spent_usd: 0.02,
      metadata,
      parent: agent.hash,
    });
    expect((await account.data("GET", "/api/v1/keys")).map(({ usage }) => usage)).toEqual([0, 0.04]);
    expect((await small.data("GET", "/api/v1/sessions")).map(({ id }) => id)).toEqual([small.hash]);
    expect((await small.request("DELETE", large.path)).status).toBe(404);
    expect((await small.request("POST", "/api/v1/sessions")).status).toBe(409);
    expect(
      (await agent.request("POST", "/api/v1/sessions", { metadata: { prompt: "Hello" } })).error.message,
    ).toContain("suggests a prompt");
  });

  test("uses the provider keys that are kept for its parent, and no others", async () => {
    const { account, provider } = await open();
    const [listed, other] = [await rotated(account, await account.newKey()), await account.newKey()];
    const own = { provider: provider.id, key: PROVIDER_KEY, allowed_api_key_hashes: [listed.hash] };
    await account.data("POST", "/api/v1/byok", own);
    const costs = [];
    for (const key of [listed, other])
      costs.push((await (await openSession(key)).chat(provider.model)).usage.cost);
    expect(costs).toEqual([0, 0.01]);
  });

  test("does not take its parent's place in an alert", async () => {
    const account = await gateway.account();
    const key = await account.newKey({ limit: 1 });
    await addAlert(account, { kind: "budget_pct", pct: 80, key_hash: key.hash });
    await openSession(key);
    await gateway.expectReconciled();
    expect(await account.data("GET", "/api/v1/spend/alerts")).toMatchObject([{ key_hash: key.hash }]);
  });

  test("cannot hide its calls from its parent's activity, and sees only its own", async () => {
    const { account, provider } = await open();
    const agent = await rotated(account, await account.newKey());
    const [session, sibling] = [await openSession(agent), await openSession(agent)];
    const ids = [];
    for (const client of [agent, session, sibling, account]) ids.push((await client.chat(provider.model)).id);
    const seen = async (client, query = "") =>
      (await client.data("GET", `/api/v1/activity?limit=9${query}`)).map(({ id }) => ids.indexOf(id)).sort();
    expect(await seen(account, `&key=${agent.hash}`)).toEqual([0, 1, 2]);
    expect([await seen(agent), await seen(session)]).toEqual([[0, 1, 2], [1]]);
    const receipt = async (client) => (await client.request("GET", `/api/v1/receipts/${ids[1]}`)).status;
    expect([await receipt(agent), await receipt(sibling)]).toEqual([200, 404]);
    for (const path of ["insights", "rankings"])
      expect((await agent.request("GET", `/api/v1/${path}`)).text).toContain('"30000000000"');
  });

  test("is dropped an hour after its end, though nothing else happens", async () => {
    const account = await gateway.account();
    const { ends_at } = await account.data("POST", "/api/v1/sessions", { minutes: 5 });
    await ring(account);
    expect(await probeOf(gateway).object("ACCOUNTS", account.id).alarm()).toBe(Date.parse(ends_at) + HOUR_MS);
    await skip(65 * MINUTE_MS);
    await ring(account);
    expect(await account.data("GET", "/api/v1/sessions")).toEqual([]);
  });

  test("of the account's own key can only call", async () => {
    const session = await openSession(await gateway.account());
    for (const path of ["/api/v1/keys", "/api/v1/credits"])
      expect(told(await session.request("GET", path))).toBe("403 insufficient_scope");
  });

  test("ends when it is closed, when it expires, and with the very key that opened it", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account);
    const [closed, brief, lasting] = await Promise.all(
      [60, 1, 60].map((minutes) => openSession(agent, { minutes })),
    );
    await closed.data("DELETE", "/api/v1/sessions/me");
    const next = await rotated(account, agent);
    await skip(MINUTE_MS);
    const outcomes = () =>
      Promise.all([closed, brief, lasting].map(async (one) => told(await one.chat(provider.model))));
    expect(await outcomes()).toEqual(["401 key_disabled", "401 key_expired", "200"]);
    expect((await next.data("GET", "/api/v1/key")).usage).toBe(0.01);
    await account.data("DELETE", `/api/v1/keys/${agent.hash}`);
    expect(await outcomes()).toEqual(Array(3).fill("401 invalid_api_key"));
    await ring(account);
    expect(await probeOf(gateway).object("ACCOUNTS", account.id).sql("select id from keys")).toHaveLength(2);
  });

  test("keeps to its budget when calls race, and when its parent is rotated under them", async () => {
    const gate = gated();
    const { account, provider } = await open({ spec: A_CENT, reply: gate.reply });
    const agent = await addAgent(account);
    const session = await openSession(agent, { budget_usd: 0.035 });
    const racing = Array.from({ length: 20 }, () => session.chat(provider.model));
    await eventually(() => expect(provider.calls).toHaveLength(3));
    const next = await rotated(account, agent);
    gate.open();
    expect((await Promise.all(racing)).filter(({ status }) => status === 200)).toHaveLength(3);
    expect(await next.data("GET", session.path)).toMatchObject({ spent_usd: 0.03, remaining_usd: 0.005 });
    expect(await next.data("GET", "/api/v1/agents/me")).toMatchObject({
      held_usd: 0,
      spend: { day: { spent_usd: 0.03 } },
    });
  });
});
