// What is signed and published of an agent's record.
import { createLocalJWKSet, jwtVerify } from "jose";
import { describe, expect, test } from "vitest";
import { DAY_MS } from "../../core/time.ts";
import { A_CENT, addAgent, openSession } from "../support/agents.ts";
import { useGateway } from "../support/gateway.ts";
import { CALL, recordSteps, sha256, VERIFY } from "../support/record-steps.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER, variables: { GENERATION_RETENTION: "40d" } });
const { open, rotate, keysOf, withPast } = recordSteps(gateway);

describe("what is signed", () => {
  test("a certificate has only true claims, under a new pseudonym each time", async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    const past = {
      40: "rulebook_saved",
      30: "rulebook_removed",
      20: "rulebook_saved",
      9: "stopped",
      8: "resumed",
    };
    const events = Object.entries(past).map(([days, what]) => ({
      ageMs: days * DAY_MS,
      action: `agent.${what}`,
    }));
    const denial = { ageMs: 3.5 * DAY_MS, action: "call.denied", details: CALL };
    const agent = await withPast(account, [...events.reverse(), denial]);
    await agent.chat(model);
    await (await openSession(agent)).chat(model);
    const standing = { calls: 2, days_under_rulebook: 20, days_without_denial: 3, days_without_stop: 8 };
    expect(await agent.data("GET", "/api/v1/agents/me/standing")).toMatchObject(standing);

    const issue = (at_least) => agent.request("POST", "/api/v1/agents/me/certificates", { at_least });
    expect((await issue({ calls: 3 })).error.message).toContain("at_least.calls: the record shows 2, not 3");
    expect((await issue({})).status).toBe(400);
    const [one, two] = [(await issue(standing)).json.data, (await issue(standing)).json.data];
    const typ = "waybill-agent-certificate+jwt";
    const { payload } = await jwtVerify(one.signed, createLocalJWKSet(await keysOf()), { typ });
    expect(payload).toEqual({
      v: 1,
      sub: one.claims.sub,
      iat: payload.iat,
      exp: payload.iat + 604_800,
      at_least: standing,
    });
    expect(two.claims.sub).not.toBe(one.claims.sub);

    const check = (signed) => gateway.anonymous.data("POST", VERIFY, { signed });
    expect(await check(` ${one.signed}\r\n`)).toMatchObject({
      valid: true,
      kind: "certificate",
      claims: payload,
    });
    const spliced = [...two.signed.split(".").slice(0, 2), one.signed.split(".")[2]].join(".");
    for (const wrong of [spliced, (await agent.chat(model)).receipt, "x"])
      expect(await check(wrong)).toMatchObject({ valid: false, claims: null });

    await account.data("POST", `${agent.path}/kill`);
    expect((await issue({ days_without_stop: 1 })).status).toBe(409);
  });

  test("a certificate counts no day in which a stop or a denial may have left no event", async () => {
    const account = await gateway.account();
    const standingAfter = async (...events) => {
      const agent = await withPast(account, [
        { ageMs: 9 * DAY_MS, action: "agent.rulebook_saved" },
        ...events,
      ]);
      const { days_without_denial, days_without_stop } = await account.data("GET", `${agent.path}/standing`);
      return [days_without_denial, days_without_stop];
    };
    const stopped = { ageMs: 5 * DAY_MS, action: "agent.stopped", details: { until: Date.now() - 1 } };
    // Its time is up, and the alarm that records its end has yet to ring.
    expect(await standingAfter(stopped)).toEqual([0, 0]);
    expect(await standingAfter(stopped, { ageMs: 2 * DAY_MS, action: "agent.resumed" })).toEqual([2, 2]);
    expect(await standingAfter({ ageMs: 2 * DAY_MS, action: "call.denied", details: CALL })).toEqual([1, 9]);
  });

  test("a track record's period begins no earlier than the receipts that are kept", async () => {
    const { account, agent } = await open();
    const daysOf = async (days) => {
      const { claims } = await account.data("POST", `${agent.path}/track-records`, { days });
      return (Date.parse(claims.to) - Date.parse(claims.from)) / DAY_MS;
    };
    expect([await daysOf(30), await daysOf(90)]).toEqual([30, 40]);
  });

  test("a track record has the root of the agent's receipts, and each can be proved", async () => {
    const { account, model, agent } = await open();
    const calls = [await agent.chat(model), await (await openSession(agent)).chat(model)];
    const owners = await account.chat(model);
    const next = await rotate(account, agent);
    calls.push(await next.chat(model));
    await next.generation(calls[2].id);
    const { id, signed } = await account.data("POST", `${next.path}/track-records`, { days: 7 });
    const later = await next.chat(model);

    const [a, b, c] = calls.map(({ receipt }) => sha256([0], receipt));
    const root = sha256([1], sha256([1], a, b), c).toString("hex");
    const { payload } = await jwtVerify(signed, createLocalJWKSet(await keysOf()), {
      typ: "waybill-track-record+jwt",
    });
    expect(payload).toMatchObject({
      root,
      receipts: 3,
      cost_pico: "30000000000",
      incomplete: 0,
      truncated: false,
    });

    const prove = (call) =>
      account.request("GET", `${next.path}/track-records/${id}/proof?receipt_id=${call.id}`);
    const check = async (inclusion) =>
      (await gateway.anonymous.data("POST", VERIFY, { signed, inclusion })).valid;
    for (const call of calls) {
      const inclusion = (await prove(call)).json.data;
      expect([await check(inclusion), await check({ ...inclusion, receipt: owners.receipt })]).toEqual([
        true,
        false,
      ]);
    }
    expect([(await prove(owners)).status, (await prove(later)).status]).toEqual([404, 404]);
    expect(await next.data("GET", `${next.path}/track-records`)).toMatchObject([{ id, signed }]);
  });

  test("a profile is opt-in, names neither key nor account, and goes with its key", async () => {
    const { account, model, agent } = await open({
      caps: { per_day_usd: 7.25 },
      tools: {},
      lanes: ["public"],
    });
    await agent.chat(model);
    const path = `${agent.path}/profile`;
    expect((await account.request("GET", path)).json).toEqual({ data: null });
    const { id } = await account.data("POST", `${agent.path}/track-records`, {});
    const card = { name: "Scout", homepage: "https://scout.example/@me", show_rules: ["caps", "tools"] };
    const full = { ...card, at_least: { calls: 1 }, track_record_id: id };
    const { slug, url } = await account.data("PUT", path, full);
    expect(url).toBe(`${gateway.url}/profile#${slug}`);
    const look = (name = slug) => gateway.anonymous.request("GET", `/api/v1/agent-profiles/${name}`);
    const { json, text } = await look();
    expect(json.data).toMatchObject({
      ...{ name: "Scout", rules: ["caps"], certificate: { claims: { at_least: { calls: 1 } } } },
      track_record: { claims: { receipts: 1 } },
    });
    for (const secret of [agent.hash, account.id, id]) expect(text).not.toContain(secret);

    const other = await addAgent(account);
    expect(
      (await account.request("PUT", `${other.path}/profile`, { ...card, track_record_id: id })).status,
    ).toBe(404);
    const faults = [
      { homepage: "javascript:alert(1)" },
      { homepage: "https://a.example@b.example" },
      { homepage: "https:////a.example@b.example" },
      { homepage: "https://\\/a.example@b.example" },
      { name: "a\u202eb" },
      { name: " \u200d" },
    ];
    for (const fault of faults)
      expect((await account.request("PUT", path, { ...card, ...fault })).status).toBe(400);
    expect((await agent.request("PUT", path, card)).status).toBe(403);
    expect((await account.data("PUT", path, card)).slug).toBe(slug);

    const statusAfter = async (method, body) => {
      await account.data(method, `/api/v1/keys/${agent.hash}`, body);
      await account.data("GET", "/api/v1/audit");
      return (await look()).status;
    };
    expect([
      await statusAfter("PATCH", { disabled: true }),
      await statusAfter("PATCH", { disabled: false }),
    ]).toEqual([404, 200]);
    await account.data("DELETE", path);
    const again = await account.data("PUT", path, card);
    expect([(await look()).status, (await look(again.slug)).status]).toEqual([404, 200]);
    await statusAfter("DELETE");
    expect(await gateway.db.sql("select * from agent_profiles where line = $1", agent.hash)).toEqual([]);
  });
});
