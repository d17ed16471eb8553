import { describe, expect, test } from "vitest";
import { verifyingFetch } from "../../sdk/verifying-fetch.ts";
import { HELLO } from "../support/client.ts";
import { composeSteps, post } from "../support/compose-steps.ts";
import { SIMULATING } from "../support/enclave.ts";
import { useGateway } from "../support/gateway.ts";
import { chargedTo, expectCovered, inTurn, LEG_PICO } from "../support/legs.ts";
import { answer, error, usage, whole } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER, variables: SIMULATING });
const { saying, twice } = composeSteps(gateway);

const CHAT = "/v1/chat/completions";

const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
const FORMAT = { type: "json_schema", json_schema: { name: "n", schema } };
const [BAD, GOOD] = ['{"n": "one"}', '{"n": 1}'];

describe("a JSON check", () => {
  const ask = (account, model, json_check, more, headers) =>
    account.chat(model, { json_check, response_format: FORMAT, ...more }, { headers });

  test("reports on an answer, whole or streamed, through OpenAI's SDK, and repairs no stream", async () => {
    const [account, { model, calls }] = [await gateway.account(), await saying(GOOD, BAD)];
    const body = { model, messages: HELLO, response_format: FORMAT };
    const { completions } = account.openai().chat;
    const report = async (json_check) => (await completions.create({ ...body, json_check })).json_check;
    expect(await report("repair")).toEqual({ result: "valid", errors: [], cost_pico: String(LEG_PICO) });
    expect(await report("check")).toMatchObject({ result: "invalid", errors: [{ path: "/n" }] });
    expect(await report(null)).toBeUndefined();
    const streamed = await completions.stream({ ...body, json_check: "repair" }).finalChatCompletion();
    expect(streamed).toMatchObject({
      json_check: { result: "invalid" },
      choices: [{ message: { content: BAD } }],
    });
    expect(calls).toHaveLength(4);
  });

  test("repairs once at the same provider, and both receipts cover what the caller sent", async () => {
    const [account, { model, calls }] = [await gateway.account(), await twice({ reply: inTurn(BAD, GOOD) })];
    const request = JSON.stringify({ model, messages: HELLO, response_format: FORMAT, json_check: "repair" });
    const reply = await post(account, CHAT, request);
    const { repaired, ...report } = reply.json.json_check;
    expect([reply.content, report]).toEqual([
      GOOD,
      { result: "valid", errors: [], cost_pico: String(2n * LEG_PICO) },
    ]);
    expect(repaired).toMatchObject({ provider: reply.json.provider, errors: [{ path: "/n" }] });
    await expectCovered(gateway, { ...repaired, request });
    const salt = reply.headers.get("x-receipt-salt");
    await expectCovered(gateway, {
      ...reply,
      salt,
      request,
      response: reply.text,
      cost_pico: String(LEG_PICO),
    });
    expect(calls()[1].body.messages).toEqual([
      ...HELLO,
      { role: "assistant", content: BAD },
      { role: "user", content: expect.stringContaining('"path":"/n"') },
    ]);
    expect(await chargedTo(account)).toBe(2n * LEG_PICO);
  });

  test("passes the SDK's verifying fetch with a repaired answer", async () => {
    const [account, { model }] = [await gateway.account(), await saying(BAD, GOOD)];
    const { chat } = account.openai().withOptions({ fetch: verifyingFetch() });
    const reply = await chat.completions.parse({
      model,
      messages: HELLO,
      response_format: FORMAT,
      json_check: "repair",
    });
    expect(reply.choices[0].message.parsed).toEqual({ n: 1 });
  });

  test("records a repair that failed, and tries no third time", async () => {
    const [account, { model, calls }] = [await gateway.account(), await saying(BAD)];
    const { id, json } = await ask(account, model, "repair");
    expect([json.json_check.result, calls.length]).toEqual(["invalid", 2]);
    const record = await account.data("GET", `/api/v1/activity/${id}`);
    expect(record).toMatchObject({
      leg: "repair",
      json_check: "invalid",
      part_of: json.json_check.repaired.id,
    });
  });

  test("gives the first answer, and the cause, when there is no repair", async () => {
    const [account, provider] = [await gateway.account(), await gateway.offer()];
    const causeWith = async (replies, more, headers) => {
      provider.reply = (...exchange) => replies.shift()(...exchange);
      const reply = await ask(account, provider.model, "repair", more, headers);
      expect([reply.status, reply.json.json_check.repaired, replies]).toEqual([200, undefined, []]);
      expect((await gateway.claims(reply.receipt)).response_bytes).toBe(reply.bytes.length);
      return reply.headers.get("x-waybill-not-repaired") ?? reply.json.json_check.reason;
    };
    const tool_calls = [{ id: "call_1", type: "function", function: { name: "f", arguments: "{}" } }];
    expect(await causeWith([answer(BAD), error(500)])).toBe("provider_error");
    expect(await causeWith([whole({ content: "{" }, usage(10, 5), "length")])).toBe("length");
    expect(await causeWith([whole({ tool_calls }, usage(10, 5), "tool_calls")])).toBe("no_text");
    expect(await causeWith([answer(BAD)], { max_tokens: 5 }, { "x-waybill-max-cost": "0.0002" })).toBe(
      "cost_ceiling_exceeded",
    );
    expect(await chargedTo(account)).toBe(4n * LEG_PICO);
  });

  test("is replayed and cached with its report, but a repair is neither", async () => {
    const [account, { model, calls }] = [await gateway.account(), await saying(GOOD)];
    const [once, cached] = [{ "idempotency-key": "k" }, { "x-waybill-cache": "exact" }];
    expect((await ask(account, model, "repair", {}, once)).error.message).toContain("Idempotency-Key");
    for (const headers of [once, once, cached, cached])
      expect((await ask(account, model, "check", {}, headers)).json.json_check.result).toBe("valid");
    expect(calls).toHaveLength(2);
    await ask(account, model, "repair", {}, cached);
    expect(calls).toHaveLength(3);
  });

  test("refuses what it cannot check before any provider, and reads no schema for a disabled key", async () => {
    const [account, { model, calls }] = [await gateway.account(), await gateway.offer()];
    const looping = { response_format: { type: "json_schema", json_schema: { schema: { $ref: "#" } } } };
    const refusals = [
      [await ask(account, model, "check", looping), "in a loop"],
      [await ask(account, model, "check", { response_format: null }), "needs a response_format"],
      [await ask(account, model, "check", { n: 2 }), "Leave out n"],
      [await ask(account, model, true), "json_check"],
      [await post(account, "/v1/responses", { model, input: "Hi", json_check: "check" }), "is for /v1/chat"],
      [await ask(await account.newKey({ disabled: true }), model, "check", looping), "is disabled"],
    ];
    for (const [{ error }, cause] of refusals) expect(error.message).toContain(cause);
    expect([calls, (await account.credits()).held_usd]).toEqual([[], "0"]);
  });
});
