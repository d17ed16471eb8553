// Rulebooks, playbooks, stops and sessions. Approvals and the guard are in approvals.test.ts.
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { A_CENT, addAgent, DECISIONS, openSession, told } from "../support/agents.ts";
import { chatLines, outcomeOf, submitFile } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { clientOf, HELLO, readReply } from "../support/client.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { addSchedule } from "../support/kept.ts";
import { addAlert, dataOf, noticesOf } from "../support/notices.ts";
import { addMember, addTeam } from "../support/passkey.ts";
import { probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, DONE, delta, gated, hang, pause, ROLE, STOP, stream, usage } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";
import { rotated } from "../support/shaping.ts";
import { issuerOf, orderOf, TOKEN_PICO } from "../support/tokens.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER });

const open = async (offer = { spec: A_CENT }) => ({
  account: await gateway.account(),
  provider: await gateway.offer(offer),
});
const skip = (ms) => probeOf(gateway).skip(ms);
const ring = ({ id }) => probeOf(gateway).object("ACCOUNTS", id).ring();
const DENIED = "403 agent_policy_denied";

async function calls(client, model, count) {
  const replies = [];
  while (replies.length < count) replies.push(told(await client.chat(model)));
  return replies;
}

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

describe("a stop", () => {
  test("holds from the next call, for a key with no rulebook too, and hides its reason from the agent", async () => {
    const { account, provider } = await open();
    const key = await account.newKey();
    const path = `/api/v1/agents/${key.hash}`;
    await account.data("POST", `${path}/kill`, { reason: "Under review" });
    expect(told(await key.chat(provider.model))).toBe("403 agent_killed stopped");
    expect((await key.request("GET", "/api/v1/agents/me")).text).not.toContain("review");
    expect(await account.data("GET", "/api/v1/agents")).toMatchObject([
      { state: "stopped", stop: { reason: "Under review" } },
    ]);
    await account.data("POST", `${path}/resume`);
    expect(told(await key.chat(provider.model))).toBe("200");
  });

  test("ends its streams and its sessions', which are charged for what they wrote, and nobody else's", async () => {
    const { account, provider } = await open({ reply: stream(ROLE, delta({ content: "Some words" }), hang) });
    const silent = await gateway.offer({ reply: stream(hang) });
    const [agent, other] = [await addAgent(account), await addAgent(account)];
    const leave = new AbortController();
    onTestFinished(() => leave.abort());
    const begin = (client, { model }) =>
      client.send(
        "POST",
        "/v1/chat/completions",
        { model, messages: HELLO, stream: true },
        { signal: leave.signal },
      );
    const session = await openSession(agent);
    const running = [await begin(agent, provider), await begin(session, provider)];
    await begin(other, provider);
    const waiting = begin(agent, silent).then(readReply);
    await eventually(() => expect(silent.calls).toHaveLength(1));

    await account.data("POST", `${agent.path}/kill`);
    for (const reply of await Promise.all(running.map(readReply))) {
      expect(reply).toMatchObject({ content: "Some words", error: { type: "agent_killed" } });
      const { complete, cost_pico } = await gateway.claims(reply.receipt);
      expect([complete, BigInt(cost_pico) > 0n]).toEqual([false, true]);
    }
    expect((await waiting).error).toMatchObject({
      type: "agent_killed",
      message: expect.stringContaining("Nothing was charged"),
    });
    await eventually(() => expect(provider.calls.map(({ wasCut }) => wasCut)).toEqual([true, true, false]));
  });

  test("ends a stream in every dialect, even if its key is deleted at once", async () => {
    const { account, provider } = await open({ reply: stream(ROLE, delta({ content: "Some words" }), hang) });
    const agent = await addAgent(account);
    const chats = SPENDING.filter((route) => route.stream && route.operation === "chat");
    const running = await Promise.all(
      chats.map(({ path, body }) => agent.send("POST", path, body(provider.model))),
    );
    await account.data("POST", `${agent.path}/kill`);
    await account.data("DELETE", `/api/v1/keys/${agent.hash}`);
    for (const { text, receipt } of await Promise.all(running.map(readReply))) {
      expect(text).toContain("agent_killed");
      expect(await gateway.claims(receipt)).toMatchObject({ complete: false });
    }
  });

  test("is asked about to the end by a stream that finishes meanwhile, since others share its trip", async () => {
    const { account, provider } = await open({ reply: stream(ROLE, delta({ content: "Some" }), hang) });
    const brief = await gateway.offer({
      reply: stream(ROLE, delta({ content: "Some" }), pause(4500), STOP, DONE),
    });
    const leave = new AbortController();
    onTestFinished(() => leave.abort());
    const init = { headers: { "x-sabotage": "watch stalls" }, signal: leave.signal };
    const begin = ({ model }) =>
      account.send("POST", "/v1/chat/completions", { model, messages: HELLO, stream: true }, init);
    const lasting = await Promise.all([provider, provider, provider].map(begin));
    await Promise.all([brief, brief, brief].map((offer) => begin(offer).then(readReply)));

    await skip(MINUTE_MS);
    leave.abort();
    for (const { headers } of lasting)
      await eventually(() => account.data("GET", `/api/v1/receipts/${headers.get("x-receipt-id")}`));
    expect(gateway.logs.join()).not.toContain("different request context");
  });

  test("of a schedule's payer does not read as the caller's", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account);
    await account.data("POST", `${agent.path}/kill`);
    await expect(addSchedule(account, provider.model, { key_hash: agent.hash })).rejects.toThrow(
      /400.*is stopped/,
    );
  });

  test("that is timed ends by itself, and is not shortened by another", async () => {
    const { account, provider } = await open();
    const agent = await addAgent(account);
    const kill = (body) => account.request("POST", `${agent.path}/kill`, body);
    const now = await skip(0);
    for (const bad of [{ until: isoTime(now - 1) }, { minutes: 31 * 24 * 60 }])
      expect((await kill(bad)).status).toBe(400);
    const until = isoTime(now + HOUR_MS);
    await kill({ until });
    expect((await kill({ minutes: 1 })).json.data.stop.until).toBe(until);
    await skip(59 * MINUTE_MS);
    expect((await agent.chat(provider.model)).error.message).toContain(until);
    await skip(MINUTE_MS);
    expect(told(await agent.chat(provider.model))).toBe("200");
    await ring(account);
    expect((await account.data("GET", "/api/v1/audit")).at(-1)).toMatchObject({
      action: "agent.resumed",
      actor: "job:rulebook",
    });
  });

  test("comes from a breach or a breaker, is told once, and is lifted only one by one", async () => {
    const { account, provider } = await open();
    const strict = await addAgent(account, { lanes: ["attested"], on_breach: "kill" });
    const hasty = await addAgent(account, { breakers: { requests_per_minute: 2 } }, { name: "Hasty" });
    const [calm, app] = [await addAgent(account), await account.newKey()];
    const KILLED = "403 agent_killed stopped";
    expect(await calls(strict, provider.model, 2)).toEqual([`${DENIED} lane_not_allowed`, KILLED]);
    expect(await calls(hasty, provider.model, 4)).toEqual([
      "200",
      "200",
      `${DENIED} breaker:requests_per_minute`,
      KILLED,
    ]);
    expect((await noticesOf(account, "agent_stopped")).at(-1).summary).toBe(
      "The agent “Hasty” was stopped by its rulebook (breaker: requests per minute).",
    );

    expect(await account.data("POST", "/api/v1/agents/stop-all")).toEqual({ key_hashes: [calm.hash] });
    expect([told(await calm.chat(provider.model)), told(await app.chat(provider.model))]).toEqual([
      KILLED,
      "200",
    ]);
    expect(await account.data("POST", "/api/v1/agents/resume-all")).toEqual({ key_hashes: [calm.hash] });
    await account.data("POST", `${hasty.path}/resume`);
    expect(told(await hasty.chat(provider.model))).toBe("200");
    expect((await dataOf(account, "agent_stopped")).map(({ cause }) => cause)).toEqual([
      "breach",
      "breaker:requests_per_minute",
      "owner",
    ]);
  });

  test("of all reaches only a team's own agents, and a dev's only those that they made", async () => {
    const account = await gateway.account();
    const team = await addTeam(account);
    const [admin, dev] = [
      await addMember(gateway, account, team, "admin"),
      await addMember(gateway, account, team, "dev"),
    ];
    const [, teams, devs] = [await addAgent(account), await addAgent(admin), await dev.newKey()];
    await admin.data("PUT", `/api/v1/agents/${devs.hash}/policy`, {});
    expect((await dev.data("POST", "/api/v1/agents/stop-all")).key_hashes).toEqual([devs.hash]);
    expect((await admin.data("POST", "/api/v1/agents/stop-all")).key_hashes).toEqual([teams.hash]);
  });
});

test("an agent's silence is told once, and again only after it has worked", async () => {
  const { account, provider } = await open();
  const agent = await addAgent(account);
  await account.data("PATCH", agent.path, { quiet_after_hours: 3 });
  const toldAfter = async (hours) => {
    await skip(hours * HOUR_MS);
    await ring(account);
    return (await dataOf(account, "agent_quiet")).length;
  };
  expect(await toldAfter(2)).toBe(0);
  const { active_at } = await account.data("GET", agent.path);
  await ring(account);
  expect(await probeOf(gateway).object("ACCOUNTS", account.id).alarm()).toBe(
    Date.parse(active_at) + 3 * HOUR_MS,
  );
  expect([await toldAfter(1), await toldAfter(9)]).toEqual([1, 1]);
  expect((await account.data("GET", agent.path)).state).toBe("quiet");
  await (await openSession(agent)).chat(provider.model);
  expect([await toldAfter(2), await toldAfter(1)]).toEqual([1, 2]);
});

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
