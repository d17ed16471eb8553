import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { A_CENT, APPROVALS, addAgent, openSession } from "../support/agents.ts";
import { eventually, PRICING, useGateway } from "../support/gateway.ts";
import { ADDRESSES, CALLER_HEADERS, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { answer, error, gated } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });

const ABOUT = { name: "test", version: "1" };
const SDKS = {
  "version 1 of the SDK": { open: () => new FirstClient(ABOUT), Transport: FirstTransport, speaks: /^2025-/ },
  "version 2, on the revision of 2026": {
    open: () => new Client(ABOUT, { versionNegotiation: { mode: "auto" } }),
    Transport: StreamableHTTPClientTransport,
    speaks: /^2026-/,
  },
};

describe.each(Object.keys(SDKS))("the official client, %s,", (sdk) => {
  /** `use` gives a tool's result, or its error. The client checks each result against the tool's schema. */
  async function connect({ key }, headers = {}) {
    const { open, Transport, speaks } = SDKS[sdk];
    const requestInit = { headers: { authorization: `Bearer ${key}`, ...headers } };
    const [client, transport] = [open(), new Transport(new URL(`${gateway.url}/mcp`), { requestInit })];
    await client.connect(transport);
    onTestFinished(() => client.close());
    expect(transport.protocolVersion).toMatch(speaks);
    const { tools } = await client.listTools();
    const use = async (name, args = {}) => {
      const { structuredContent, content } = await client.callTool({ name, arguments: args });
      return (
        structuredContent ?? (content[0].text.startsWith("{") ? JSON.parse(content[0].text) : content[0].text)
      );
    };
    return { tools, use };
  }

  test("lists models, chats, checks the receipt and reads the balance", async () => {
    const [account, { model, calls }] = [await gateway.account(), await gateway.offer()];
    const { tools, use } = await connect(account, { "x-waybill-project": "tools" });
    expect(tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name)).toEqual([
      "chat",
      "check_action",
      "report_outcome",
    ]);
    expect((await use("list_models", { search: model.toUpperCase(), limit: 1 })).models).toEqual([
      {
        id: model,
        context_length: 100_000,
        max_output_tokens: 1000,
        usd_per_token: PRICING,
      },
    ]);

    const messages = [{ role: "system", content: "Be brief." }];
    const { receipt, salt, request, response, ...said } = await use("chat", {
      model,
      messages,
      prompt: "Hello",
      include_bytes: true,
    });
    expect(said).toMatchObject({ text: "Hello there.", finish_reason: "stop", model, cost_usd: "0.00002" });
    expect(calls[0].body.messages).toEqual([...messages, { role: "user", content: "Hello" }]);
    expect(await use("verify_receipt", { receipt, salt, request, response })).toMatchObject({
      valid: true,
      claims: { id: said.receipt_id },
    });
    expect(
      (await use("verify_receipt", { receipt, salt, request, response: response.replace("there", "where") }))
        .valid,
    ).toBe(false);
    expect(await use("get_balance")).toMatchObject({
      balance_usd: 4.99998,
      key_spent_usd: 0.00002,
      key_remaining_usd: null,
    });
    expect(await account.data("GET", "/api/v1/projects")).toMatchObject([
      { name: "tools", spent_usd: 0.00002 },
    ]);
  });

  test("is under its key's rulebook, approvals, session and stop", async () => {
    const [account, { model }, barred] = [
      await gateway.account(),
      await gateway.offer({ spec: A_CENT }),
      await gateway.offer(),
    ];
    const policy = { models: { allow: [model] }, approval: { above_usd: 0 }, caps: { per_day_usd: 1 } };
    const agent = await addAgent(account, policy, { limit: 2 });
    const { use } = await connect(await openSession(agent, { budget_usd: 0.5 }));
    expect((await use("get_rulebook")).policy).toEqual(policy);
    expect(await use("list_models")).toMatchObject({ models: [{ id: model }], total: 1 });
    expect((await use("chat", { model: barred.model, prompt: "Hello" })).error).toMatchObject({
      type: "agent_policy_denied",
      reasons: [{ code: "model_not_allowed" }],
      message: expect.stringContaining("Nothing was charged"),
    });

    const { approval_id } = (await use("chat", { model, prompt: "Hello" })).error;
    await account.data("POST", `${APPROVALS}/${approval_id}/approve`);
    expect((await use("get_approval", { approval_id })).status).toBe("approved");
    expect((await use("chat", { model, prompt: "Other", approval_id })).error.type).toBe(
      "agent_approval_invalid",
    );
    expect((await use("chat", { approval_id, prompt: "Hello", model })).cost_usd).toBe("0.01");
    expect(await use("get_balance")).toMatchObject({
      ...{ balance_usd: null, key_remaining_usd: 1.99, session_remaining_usd: 0.49 },
      rolling: { day: { spent_usd: 0.01, cap_usd: 1 } },
    });
    await account.data("POST", `${agent.path}/kill`);
    expect([
      (await use("chat", { model, prompt: "Hello" })).error.type,
      (await use("get_rulebook")).killed,
    ]).toEqual(["agent_killed", true]);
  });

  test("is given the receipt of an answer that was charged and withheld", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    const agent = await addAgent(account);
    const guardrails = { output: { denied_phrases: "block" }, denied_phrases: ["hello there"] };
    await account.data("PUT", `/api/v1/keys/${agent.hash}/guardrails`, guardrails);
    const { use } = await connect(agent);
    const { type, receipt, receipt_id } = (await use("chat", { model, prompt: "Hello" })).error;
    expect([type, (await account.credits()).balance_usd]).toEqual(["guardrail_blocked", "4.99"]);
    expect(await gateway.claims(receipt)).toMatchObject({ id: receipt_id, cost_pico: "10000000000" });
  });

  test("is told the first mistake in its arguments, however many there are", async () => {
    const { tools, use } = await connect(await gateway.account());
    expect(tools.find(({ name }) => name === "chat").inputSchema.required).toEqual(["model"]);
    expect((await use("chat", { model: "a/b", messages: Array(50_000).fill(1) })).error).toEqual({
      type: "invalid_request",
      message: expect.stringMatching(/^messages\[0\]: expected object.{0,100}Nothing was charged\.$/),
    });
  });

  test("asks the guard, and reports", async () => {
    const { use } = await connect(await addAgent(await gateway.account(), { actions: { per_day_usd: 10 } }));
    const check = (more) => use("check_action", { name: "pay", amount_usd: 10, ...more });
    expect(await check({ dry_run: true })).toEqual({ decision: "allow", reasons: [] });
    const { id, decision } = await check();
    expect([decision, (await check()).decision]).toEqual(["allow", "deny"]);
    expect(await use("report_outcome", { id, status: "failed" })).toEqual({ over_allowed: false });
    expect((await check()).decision).toBe("allow");
  });

  test("can only read with a key that can only read, and is refused without one", async () => {
    const [account, { model, calls }] = [await gateway.account(), await gateway.offer()];
    const { use } = await connect(await account.newKey({ scope: "read" }));
    for (const [name, args] of Object.entries({
      chat: { model, prompt: "Hello" },
      check_action: { name: "pay" },
    }))
      expect((await use(name, args)).error.type).toBe("insufficient_scope");
    expect([(await use("get_balance")).balance_usd, calls]).toEqual([5, []]);
    await expect(connect({ key: "none" })).rejects.toThrow();
  });

  test("reaches the provider 3 times in 40 racing calls, on a cap that fits 3", async () => {
    const gate = gated();
    const { model, calls } = await gateway.offer({ spec: A_CENT, reply: gate.reply });
    const { use } = await connect(await addAgent(await gateway.account(), { caps: { per_hour_usd: 0.035 } }));
    let refused = 0;
    const racing = Array.from({ length: 40 }, () =>
      use("chat", { model, prompt: "Hello" }).then(({ error }) => error && refused++),
    );
    await eventually(() => expect(refused + calls.length).toBe(40));
    gate.open();
    await Promise.all(racing);
    expect(calls).toHaveLength(3);
  });

  test("leaves nothing of a prompt, an answer, a refusal or a mistake", async () => {
    const providers = [
      await gateway.offer({ reply: answer(marker("answer")) }),
      await gateway.offer({ reply: error(400, marker("refusal")) }),
    ];
    const { use } = await connect(await addAgent(await gateway.account()), CALLER_HEADERS);
    for (const { model } of providers)
      expect(JSON.stringify(await use("chat", { model, prompt: marker("prompt") }))).toContain(STEM);
    expect(await use("chat", { [marker("field")]: marker("value") })).toMatchObject({
      error: { type: "invalid_request" },
    });
    await use(marker("tool")).catch(() => null);
    await use("list_models", { search: marker("search") });
    await gateway.expectReconciled();
    expect(placesWith(await everythingKept(gateway), [STEM, ...ADDRESSES])).toEqual([]);
  });
});

test("there is no stream to open, and a batch has a limit", async () => {
  const account = await gateway.account();
  expect((await account.request("GET", "/mcp")).status).toBe(405);
  const pings = (length) => Array.from({ length }, (_, id) => ({ jsonrpc: "2.0", id, method: "ping" }));
  const init = { headers: { accept: "application/json, text/event-stream" } };
  const [few, many] = await Promise.all(
    [20, 21].map((length) => account.request("POST", "/mcp", pings(length), init)),
  );
  expect([few.chunks.length, many.status]).toEqual([20, 400]);
});

test("a batch in which a call would get no answer is refused before anything is charged", async () => {
  const [account, { model, calls }] = [await gateway.account(), await gateway.offer()];
  const params = { name: "chat", arguments: { model, prompt: "Hello" } };
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
  const headers = { accept: "application/json, text/event-stream" };
  for (const other of [call, cancel]) {
    const { status, error } = await account.request("POST", "/mcp", [call, other], { headers });
    expect([status, error?.message, calls]).toEqual([400, expect.stringContaining("id of its own"), []]);
  }
});
