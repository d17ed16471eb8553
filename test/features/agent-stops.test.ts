import { describe, expect, onTestFinished, test } from "vitest";
import { HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { agentSteps, calls, DENIED } from "../support/agent-steps.ts";
import { addAgent, openSession, told } from "../support/agents.ts";
import { SPENDING } from "../support/callers/index.ts";
import { HELLO, readReply } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { addSchedule } from "../support/kept.ts";
import { dataOf, noticesOf } from "../support/notices.ts";
import { addMember, addTeam } from "../support/passkey.ts";
import { probeOf } from "../support/probe.ts";
import { DONE, delta, hang, pause, ROLE, STOP, stream } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER });
const { open, skip, ring } = agentSteps(gateway);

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
