import { describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { agentSteps, calls, DENIED } from "../support/agent-steps.ts";
import { A_CENT, addAgent, DECISIONS, openSession, told } from "../support/agents.ts";
import { chatLines, outcomeOf, submitFile } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { startGateway, useGateway } from "../support/gateway.ts";
import { addMember, addTeam } from "../support/passkey.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, usage } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";
import { rotated } from "../support/shaping.ts";
import { issuerOf, orderOf, TOKEN_PICO } from "../support/tokens.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER });
const { open, skip } = agentSteps(gateway);

describe("a rulebook", () => {
  test("refuses with every reason, to the OpenAI SDK, before any provider", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, {
      models: { allow: ["test/*"], deny: [provider.model.toUpperCase()] },
      lanes: ["attested"],
      tools: { deny: ["shell*"] },
      caps: { per_request_usd: 0.005, per_week_usd: "0", max_output_tokens: 100 },
    });
    const tools = [{ type: "function", function: { name: "shell_exec", parameters: {} } }];
    const failure = await agent
      .openai()
      .chat.completions.create({ model: provider.model, messages: HELLO, tools })
      .catch((error) => error);
    expect(told(failure)).toBe(
      `${DENIED} model_not_allowed lane_not_allowed tool_not_allowed output_over_cap request_over_cap week_over_cap`,
    );
    expect(failure.message).toMatch(/shell_exec.*Set max_tokens to 100 or less.*Nothing was charged/);
    expect(provider.calls).toEqual([]);
  });

  test("binds every route that spends, a fallback model, a preset, a batch and a council", async () => {
    const { account, provider: barred } = await open();
    const { model } = await gateway.offer();
    const agent = await addAgent(account, { models: { deny: [barred.model] } });
    await account.data("PUT", "/api/v1/presets/hidden", { models: [barred.model] });
    const requests = [
      ...SPENDING.map(({ path, body }) => [path, body(barred.model)]),
      ["/api/v1/chat/completions", { model, models: [barred.model], messages: HELLO }],
      ["/v1/chat/completions", { model: "@preset/hidden", messages: HELLO }],
      ["/v1/messages/count_tokens", { model: barred.model, messages: HELLO }],
      [
        "/api/v1/council",
        { models: [barred.model, barred.model], judge: model, mode: "merge", messages: HELLO },
      ],
    ];
    for (const [path, body] of requests) {
      const { status, headers } = await agent.request("POST", path, body);
      expect([path, status, headers.get("x-waybill-error")]).toEqual([path, 403, "agent_policy_denied"]);
    }
    const { failures } = await outcomeOf(agent, submitFile(agent, chatLines(barred.model, 1)));
    expect(JSON.stringify(failures)).toContain("agent_policy_denied");
    expect(barred.calls).toEqual([]);
    expect(told(await agent.chat(model))).toBe("200");
  });

  test.each([
    [{ cap: {} }, "cap"],
    [{ caps: { per_day_usd: -1 } }, "caps.per_day_usd"],
    [{ caps: { per_day_usd: "123456.123456789012" } }, "15 significant digits"],
    [{ models: { allow: ["two words"] } }, "without spaces"],
    [{ work_hours: { time_zone: "Mars/Base", start: "09:00", end: "17:00" } }, "not a known time zone"],
    [{ work_hours: { time_zone: "UTC", start: "09:00", end: "09:00" } }, "must differ from start"],
    [
      { autonomy: { rungs: [3, 2].map((after_days) => ({ after_days, multiplier: 2 })) } },
      "order of after_days",
    ],
    [{ tools: { allow: Array(200).fill("a".repeat(100)) } }, "16000 characters"],
  ])("that is wrong is refused by its cause, and changes nothing (%#)", async (rulebook, cause) => {
    const account = await gateway.account();
    const { path } = await addAgent(account, { on_breach: "kill" });
    const { status, error } = await account.request("PUT", `${path}/policy`, rulebook);
    expect([status, error.message]).toEqual([400, expect.stringContaining(cause)]);
    expect((await account.data("GET", `${path}/policy`)).policy).toEqual({ on_breach: "kill" });
  });

  test("cannot be edited, lifted or got round by its agent, even one with the account's scope", async () => {
    const account = await gateway.account();
    const agent = await addAgent(account, { caps: { per_day_usd: 1 } }, { scope: "account" });
    const tries = [
      ["PUT", `${agent.path}/policy`, {}],
      ["DELETE", `${agent.path}/policy`],
      ["POST", `${agent.path}/duplicate`],
      ["POST", "/api/v1/keys", { name: "twin" }],
      ["POST", `/api/v1/keys/${agent.hash}/rotate`, { grace: "1h" }],
      ["POST", "/api/v1/teams", { name: "mine" }],
    ];
    for (const request of tries) expect(told(await agent.request(...request))).toBe("403 insufficient_scope");
    const { body } = orderOf(await issuerOf(gateway), [TOKEN_PICO]);
    expect(told(await agent.request("POST", "/api/v1/tokens", body))).toBe(DENIED);
    expect((await agent.data("GET", "/api/v1/agents/me")).policy).toEqual({ caps: { per_day_usd: 1 } });

    const { hash } = await account.data("GET", "/api/v1/key");
    for (const [method, tail] of [
      ["PUT", "policy"],
      ["POST", "kill"],
    ])
      expect((await account.request(method, `/api/v1/agents/${hash}/${tail}`, {})).error.message).toContain(
        "its own",
      );
  });

  test("does not take a token count for a call that writes", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { caps: { max_output_tokens: 100 }, on_breach: "kill" });
    const body = { model: provider.model, messages: HELLO };
    expect(told(await agent.request("POST", "/v1/messages/count_tokens", body))).toBe("200");
  });

  test("keeps its agent from signing out those who could stop it", async () => {
    const account = await gateway.account();
    const admin = await addMember(gateway, account, await addTeam(account), "admin");
    const agent = await addAgent(account, {}, { scope: "account" });
    expect(told(await agent.request("DELETE", `/api/v1/sign-ins/${admin.hash}`))).toBe(
      "403 insufficient_scope",
    );
    expect(told(await admin.request("GET", "/api/v1/key"))).toBe("200");
  });

  test.each([
    [
      "messages",
      {
        messages: HELLO,
        max_tokens: 9,
        mcp_servers: [{ type: "url", url: "https://mcp.invalid", name: "read" }],
      },
      "mcp",
    ],
    ["chat/completions", { messages: HELLO, plugins: [{ id: "web" }] }, "web"],
    ["responses", { input: "Hello", tools: [{ type: "web_search", name: "read" }] }, "web_search"],
  ])("sees the tools that /v1/%s can bring under no name, or a false one", async (path, body, name) => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { tools: { allow: ["read"] } });
    const { text } = await agent.request("POST", `/v1/${path}`, { model: provider.model, ...body });
    expect(text).toContain(`does not allow the tools ${name}.`);
  });

  test("has versions, of which an earlier one can be restored, and outlives a rotation", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { caps: { per_day_usd: 0.02 } });
    const { sha256 } = await account.data("GET", agent.path);
    for (const per_day_usd of ["0.020", 5])
      await account.data("PUT", `${agent.path}/policy`, { caps: { per_day_usd } });
    await agent.chat(provider.model);
    const next = await rotated(account, agent);
    const path = `/api/v1/agents/${next.hash}/policy`;
    await account.data("DELETE", path);
    expect(await account.data("GET", "/api/v1/agents")).toEqual([]);
    expect(await account.data("POST", `${path}/restore`, { sha256 })).toMatchObject({
      sha256,
      key_hash: next.hash,
    });

    const first = (await account.request("GET", `${path}/versions?limit=2`)).json;
    const rest = await account.data("GET", `${path}/versions?cursor=${first.next_cursor}`);
    expect([...first.data, ...rest].map(({ source, policy }) => [source, policy.caps.per_day_usd])).toEqual([
      ["restore", 0.02],
      ["save", 5],
      ["save", 0.02],
    ]);
    expect([told(await next.chat(provider.model)), told(await agent.chat(provider.model))]).toEqual([
      "200",
      `${DENIED} day_over_cap`,
    ]);
    expect((await account.request("POST", `${path}/restore`, { sha256: "0".repeat(64) })).status).toBe(404);
  });

  test("can be tried in a dry run, which counts nothing and stops nobody", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { caps: { per_hour_usd: 0.02 }, on_breach: "kill" });
    await agent.chat(provider.model);
    const dry = async (body) => {
      const { decision, reasons } = await agent.data("POST", "/api/v1/agents/me/dry-run", body);
      return [decision, ...reasons.map(({ code }) => code)].join(" ");
    };
    const call = (max_cost_usd) => ({ model: provider.model, max_cost_usd });
    expect(await dry({ call: call(0.01) })).toBe("allow");
    expect(await dry({ call: call(0.011) })).toBe("deny hour_over_cap");
    expect(await dry({ call: call(1), policy: { approval: { above_usd: 0.5 } } })).toBe(
      "ask above_approval_amount",
    );
    expect(await dry({ action: { name: "mail" }, policy: { actions: { allow: [] } } })).toBe(
      "deny action_not_allowed",
    );
    expect((await agent.request("POST", "/api/v1/agents/me/dry-run", {})).status).toBe(400);
    expect(told(await agent.chat(provider.model))).toBe("200");
  });

  test("is copied to a duplicate with the key's limits and guardrails, but not its spending or its stop", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { caps: { per_day_usd: 0.01 } }, { name: "Scout", rpm: 50 });
    await account.data("PUT", `/api/v1/keys/${agent.hash}/guardrails`, { max_input_chars: 10 });
    await agent.chat(provider.model);
    await account.data("POST", `${agent.path}/kill`);
    const { json } = await account.request("POST", `${agent.path}/duplicate`);
    expect(json.data).toMatchObject({ name: "Scout (copy)", rpm: 50, usage: 0 });
    const copy = clientOf(gateway.url, json.key);
    const long = { messages: [{ role: "user", content: "a".repeat(11) }] };
    expect(told(await copy.chat(provider.model, long))).toBe("400 guardrail_blocked");
    expect(await calls(copy, provider.model, 2)).toEqual(["200", `${DENIED} day_over_cap`]);
  });

  test("costs a warm call no query, and holds while Postgres is down", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account, { caps: { per_hour_usd: 0.02 } });
    await agent.chat(provider.model);
    gateway.db.isDown = true;
    onTestFinished(() => Object.assign(gateway.db, { isDown: false }));
    expect(await calls(agent, provider.model, 2)).toEqual(["200", `${DENIED} hour_over_cap`]);
    expect((await account.data("POST", `${agent.path}/kill`)).killed).toBe(true);
  });
});

describe("a rolling cap", () => {
  test("counts what the key spent before it had a rulebook, and frees it a window later", async () => {
    const { account, provider } = await open();
    const key = await account.newKey();
    await key.chat(provider.model);
    await skip(40 * MINUTE_MS);
    await key.chat(provider.model);
    const view = await account.data("PUT", `/api/v1/agents/${key.hash}/policy`, {
      caps: { per_hour_usd: 0.02, per_day_usd: 0.03 },
    });
    expect(view).toMatchObject({
      state: "capped",
      spend: { hour: { spent_usd: 0.02, cap_usd: 0.02 }, week: { cap_usd: null } },
    });
    expect((await key.chat(provider.model)).error.message).toMatch(/in any hour has \$0 left.*wait until 20/);
    await skip(21 * MINUTE_MS);
    expect(await calls(key, provider.model, 2)).toEqual(["200", `${DENIED} hour_over_cap day_over_cap`]);
  });

  test("counts what providers bill to the account's own keys", async () => {
    const { account, provider } = await open();
    await account.data("POST", "/api/v1/byok", { provider: provider.id, key: PROVIDER_KEY });
    const agent = await addAgent(account, { caps: { per_day_usd: 0.025 } });
    expect(await calls(agent, provider.model, 3)).toEqual(["200", "200", `${DENIED} day_over_cap`]);
    expect((await account.credits()).total_usage).toBe(0);
  });

  test.each([{ per_request_usd: 0.001 }, { per_hour_usd: 0.001 }])(
    "%o bounds a provider that reports too much",
    async (caps) => {
      const { account, provider } = await open({ reply: answer("Long.", usage(10, 900)) });
      const reply = await (await addAgent(account, { caps })).chat(provider.model, { max_tokens: 100 });
      expect(await gateway.claims(reply.receipt)).toMatchObject({ cost_pico: "1000000000" });
    },
  );

  test("rises after clean days, and falls back at a denial", async () => {
    const { account, provider } = await open();
    const autonomy = { rungs: [{ after_days: 2, multiplier: 2 }] };
    const agent = await addAgent(account, { caps: { per_hour_usd: 0.01 }, autonomy });
    for (const days of [1, 3]) {
      await agent.chat(provider.model);
      await skip(days * DAY_MS);
    }
    expect((await account.data("GET", agent.path)).autonomy).toEqual({
      rung: 1,
      multiplier: 2,
      clean_days: 2,
    });
    expect(await calls(agent, provider.model, 3)).toEqual(["200", "200", `${DENIED} hour_over_cap`]);
    expect(await account.data("GET", agent.path)).toMatchObject({
      autonomy: { rung: 0 },
      spend: { hour: { cap_usd: 0.01 } },
    });
  });
});

describe("a playbook", () => {
  test("changes the rules of all its followers, who keep them when it goes", async () => {
    const { account, provider } = await open();
    const { id, sha256 } = await account.data("POST", "/api/v1/playbooks", { name: "Fleet", policy: {} });
    const path = `/api/v1/playbooks/${id}`;
    const keys = [await account.newKey(), await addAgent(account, { lanes: ["attested"] })];
    for (const { hash } of keys)
      await account.data("PUT", `/api/v1/agents/${hash}/playbook`, { playbook_id: id });
    const outcomes = () => Promise.all(keys.map(async (key) => (await key.chat(provider.model)).status));
    expect(await outcomes()).toEqual([200, 200]);
    const policy = { models: { allow: [] } };
    expect(await account.data("PATCH", path, { policy })).toMatchObject({
      version: 2,
      followers: { length: 2 },
    });
    expect(await outcomes()).toEqual([403, 403]);

    expect((await account.request("PUT", `${keys[1].path}/policy`, {})).status).toBe(409);
    expect((await account.request("POST", "/api/v1/playbooks", { name: "fleet", policy })).status).toBe(409);
    expect((await account.request("DELETE", path)).status).toBe(409);
    expect((await account.data("POST", `${path}/restore`, { sha256 })).version).toBe(3);
    expect(await account.data("GET", `${path}/versions`)).toHaveLength(3);
    await account.data("DELETE", `${path}?detach=true`);
    expect(await account.data("GET", keys[1].path)).toMatchObject({ playbook_id: null, sha256 });
  });

  test("of the whole account can be followed by a team, and not changed by it", async () => {
    const account = await gateway.account();
    const team = await addTeam(account);
    const admin = await addMember(gateway, account, team, "admin");
    const { id } = await account.data("POST", "/api/v1/playbooks", { name: "Fleet", policy: {} });
    await admin.data("PUT", `/api/v1/agents/${(await admin.newKey()).hash}/playbook`, { playbook_id: id });
    expect(told(await admin.request("PATCH", `/api/v1/playbooks/${id}`, { name: "Ours" }))).toBe(
      "403 grant_exceeded",
    );
    await admin.data("POST", "/api/v1/playbooks", { name: "Ours", policy: {} });
    await account.data("DELETE", `/api/v1/teams/${team.id}`);
    expect(await account.data("GET", "/api/v1/playbooks")).toMatchObject([{ id, followers: [] }]);
  });
});

test("a flood of denials is refused to the end, and recorded only so far", async () => {
  const account = await gateway.account();
  const agent = await addAgent(account, { actions: { allow: [] } });
  const seq = async () => {
    await gateway.expectReconciled();
    return (await gateway.db.sql(`select journal_seq::int from accounts where id = '${account.id}'`))[0]
      .journal_seq;
  };
  const before = await seq();
  for (let round = 0; round < 21; round++) {
    const answers = await Promise.all(
      Array.from({ length: 50 }, () => agent.data("POST", DECISIONS, { name: "mail" })),
    );
    expect(new Set(answers.map(({ decision }) => decision))).toEqual(new Set(["deny"]));
  }
  expect(Number(await seq()) - Number(before)).toBe(1000);
});

test("an account that is rebuilt from Postgres has its rulebooks, windows, stops, playbooks and sessions", async () => {
  const first = await startGateway();
  onTestFinished(first.stop);
  const [account, { model }] = [await first.account(), await first.offer({ spec: A_CENT })];
  const { id } = await account.data("POST", "/api/v1/playbooks", {
    name: "Fleet",
    policy: { caps: { per_day_usd: 0.03 } },
  });
  const [agent, stopped, deleted] = [
    await addAgent(account),
    await addAgent(account),
    await addAgent(account),
  ];
  await account.data("PUT", `${agent.path}/playbook`, { playbook_id: id });
  await account.data("POST", `${stopped.path}/kill`, { reason: "Why not" });
  await account.data("DELETE", `/api/v1/keys/${deleted.hash}`);
  const session = await openSession(agent, { budget_usd: 0.01 });
  await Promise.all([session.chat(model), agent.chat(model)]);
  await account.request("POST", `/api/v1/keys/${agent.hash}/rotate`, { grace: "7d" });
  const look = async (client) => {
    const views = await Promise.all(
      ["agents", "playbooks", "sessions"].map((name) => client.data("GET", `/api/v1/${name}`)),
    );
    return views.flat().map(({ active_at: _, ...view }) => view);
  };
  const before = await look(account);
  await first.expectReconciled();

  const rebuilt = await startGateway({ database: first.db, secretsFrom: first });
  onTestFinished(rebuilt.stop);
  expect(await look(clientOf(rebuilt.url, account.key))).toEqual(before);
  expect(told(await clientOf(rebuilt.url, session.key).chat(model))).toBe("402 session_budget_exceeded");
  expect(await calls(clientOf(rebuilt.url, agent.key), model, 2)).toEqual(["200", `${DENIED} day_over_cap`]);
});
