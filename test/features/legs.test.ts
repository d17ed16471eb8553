// What a key's own settings, and the way by which a request came, mean for each of its legs.
import { generateKeyPairSync } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { chatLines } from "../support/batches.ts";
import { HELLO } from "../support/client.ts";
import { startCollector } from "../support/collector.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { chargedTo, expectCovered, inTurn, LEG_PICO } from "../support/legs.ts";
import { directOhttp } from "../support/ohttp.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { saying, shapedKey } from "../support/shaping.ts";

const gateway = useGateway({ variables: { ...SIMULATING, ALLOW_LOOPBACK: "true" } });

const [RAG, COUNCIL, DUAL] = ["/api/v1/rag", "/api/v1/council", "/api/v1/dual"];
const councilOf = (model, more) => ({ models: [model, model], judge: model, mode: "merge", ...more });

describe("guardrails", () => {
  const guardedKey = async (action) =>
    shapedKey(await gateway.account(), {
      guardrails: {
        input: { personal_data: action, secrets: action, denied_phrases: action },
        denied_phrases: ["Project Heron"],
      },
    });
  /** In JSON, each would follow the letter of an escape, or have one inside it. */
  const LINES = "Notes:\nProject Heron\nor Project\nHeron, on\n4111 1111 1111 1111\nfor\n078-05-1120";
  const HIDDEN = /Heron|4111|1120/;

  test("read a document as it was written, and a citation still has its place", async () => {
    const [key, { model, calls }] = [
      await guardedKey("redact"),
      await gateway.offer({ reply: inTurn("[P2]") }),
    ];
    const documents = ['password = "hunter2-hunter2"\nand so on', ` ${LINES}`];
    const data = await key.data("POST", RAG, { model, documents, question: LINES });
    expect(calls[0].raw).not.toMatch(HIDDEN);
    expect(calls[0].raw).not.toContain("hunter2");
    expect(JSON.parse(calls[0].body.messages[1].content).passages).toMatchObject([
      { id: "P1", text: expect.stringContaining("and so on") },
      { id: "P2", text: expect.stringContaining("Notes:") },
    ]);
    expect(data.citations).toMatchObject([{ document: 1, start: 1, end: 1 + LINES.length, text: LINES }]);
    await expectCovered(gateway, data.legs[0]);
  });

  test("find a private key that is cut into several passages", async () => {
    const [key, { model, calls }] = [await guardedKey("redact"), await gateway.offer()];
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const pem = privateKey.export({ type: "pkcs8", format: "pem" });
    const body = { model, embedding_model: model, documents: [pem], question: "?", passage_chars: 200 };
    await key.data("POST", RAG, body);
    const sent = calls.map(({ raw }) => raw).join();
    expect(calls).toHaveLength(2);
    expect(pem.match(/^\S{64}$/gm).filter((line) => sent.includes(line))).toEqual([]);
  });

  test("block a document or a question before any leg", async () => {
    const [key, { model, calls }] = [await guardedKey("block"), await gateway.offer()];
    for (const more of [{ documents: ["On\nProject Heron"] }, { question: "On\nProject Heron" }]) {
      const { error } = await key.request("POST", RAG, { model, documents: ["a"], question: "b", ...more });
      expect(error?.type).toBe("guardrail_blocked");
    }
    expect(calls).toEqual([]);
  });

  test("keep from a judge what they kept from its members, and read the answers that it is sent", async () => {
    const [key, { model, calls }] = [await guardedKey("redact"), await gateway.offer()];
    const [input, output] = [{ denied_phrases: "redact" }, { denied_phrases: "allow" }];
    await key.set("guardrails", { input, output, denied_phrases: ["Project Heron"] });
    const members = await gateway.offer({ reply: inTurn("Try\nProject Heron") });
    const body = councilOf(members.model, { judge: model, ...saying("For\nProject Heron") });
    await key.data("POST", COUNCIL, body);
    expect(JSON.parse(calls[0].body.messages[1].content)).toMatchObject({
      conversation: [{ text: "For\n[redacted]" }],
      answers: Array(2).fill({ text: "Try\n[redacted]" }),
    });
  });
});

describe("a dual run", () => {
  async function thrice() {
    const first = await gateway.offer();
    return [first, await gateway.offer({ model: first.model }), await gateway.offer({ model: first.model })];
  }

  test("keeps away from a provider that its key ignores", async () => {
    const [barred, ...others] = await thrice();
    const routing = { provider: { ignore: [barred.id], order: [barred.id] } };
    const key = await shapedKey(await gateway.account(), { routing });
    const body = { model: barred.model, messages: HELLO };
    const { answers } = await key.data("POST", DUAL, body);
    expect(answers.map(({ provider }) => provider).sort()).toEqual(others.map(({ id }) => id).sort());
    const { error } = await key.request("POST", DUAL, { ...body, providers: [barred.id, others[0].id] });
    expect([error?.type, barred.calls]).toEqual(["no_eligible_provider", []]);
  });

  test("pays for no first leg when there can be no second", async () => {
    const [account, [pinned], alone] = [await gateway.account(), await thrice(), await gateway.offer()];
    await account.data("POST", "/api/v1/byok", { provider: alone.id, key: PROVIDER_KEY });
    for (const more of [
      { model: alone.model },
      { model: pinned.model, provider: { order: [pinned.id], allow_fallbacks: false } },
    ]) {
      const { error } = await account.request("POST", DUAL, { messages: HELLO, ...more });
      expect(error.type).toBe("no_eligible_provider");
    }
    expect([alone.calls, pinned.calls]).toEqual([[], []]);
  });

  test("goes to two providers when neither leg may fall back", async () => {
    const [account, [{ model }]] = [await gateway.account(), await thrice()];
    const body = { model, messages: HELLO, provider: { allow_fallbacks: false } };
    const { answers } = await account.data("POST", DUAL, body);
    expect(answers[0].provider).not.toBe(answers[1].provider);
  });

  test("compares no two models, which a route could give to named providers", async () => {
    const [account, one, other] = [await gateway.account(), await gateway.offer(), await gateway.offer()];
    await account.data("PUT", "/api/v1/routes/both", { models: [one.model, other.model] });
    const body = { model: "@route/both", messages: HELLO, providers: [one.id, other.id] };
    expect((await account.request("POST", DUAL, body)).error?.message).toContain("both legs must be of one");
    expect(await chargedTo(account)).toBe(0n);
  });
});

test("every leg is a span in its caller's trace", async () => {
  const collector = await startCollector();
  onTestFinished(collector.close);
  const key = await shapedKey(await gateway.account(), {
    tracing: { type: "otlp", endpoint: collector.url },
  });
  const [{ model, calls }, traceId, parentSpanId] = [await gateway.offer(), "ab".repeat(16), "cd".repeat(8)];
  const headers = { traceparent: `00-${traceId}-${parentSpanId}-01` };
  await key.request("POST", COUNCIL, councilOf(model, { messages: HELLO }), { headers });
  await eventually(() => expect(collector.spans).toHaveLength(3));
  expect(collector.spans).toMatchObject(Array(3).fill({ traceId, parentSpanId }));
  expect(JSON.stringify(calls)).not.toContain(traceId);
});

test("legs and a repair are served by Oblivious HTTP, with their receipts", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  await gateway.offer({ model });
  const send = async (path, body) => {
    const headers = { authorization: `Bearer ${account.key}`, "content-type": "application/json" };
    const init = { method: "POST", headers, body: JSON.stringify(body) };
    return (await directOhttp(gateway)(gateway.url + path, init)).json();
  };
  const replies = [
    await send(RAG, { model, documents: ["a"], question: "b" }),
    await send(COUNCIL, councilOf(model, { messages: HELLO })),
    await send(DUAL, { model, messages: HELLO }),
  ];
  for (const leg of replies.flatMap(({ data }) => data.legs)) await expectCovered(gateway, leg);
  const checked = { model, messages: HELLO, json_check: "repair", response_format: { type: "json_object" } };
  expect((await send("/v1/chat/completions", checked)).json_check.repaired.billing).toBe("charged");
  expect(await chargedTo(account)).toBe(8n * LEG_PICO);
});

test("a judge is sent no part of an assistant's turn as an attachment", async () => {
  const [account, { model, calls }] = [await gateway.account(), await gateway.offer()];
  const messages = [
    ...HELLO,
    { role: "assistant", content: [{ type: "refusal", refusal: "No." }] },
    ...HELLO,
  ];
  await account.data("POST", COUNCIL, councilOf(model, { messages }));
  expect(calls[2].body.messages[1].content).toBeTypeOf("string");
});

test("a repair tells a model that wrote too many properties to write fewer", async () => {
  const [account, { model, calls }] = [
    await gateway.account(),
    await gateway.offer({ reply: inTurn('{"a":1,"b":2}') }),
  ];
  const response_format = { type: "json_schema", json_schema: { name: "n", schema: { maxProperties: 1 } } };
  await account.chat(model, { json_check: "repair", response_format });
  expect(calls[1].body.messages.at(-1).content).toContain("has more than 1 properties");
});

test("a batch refuses a line that asks for a JSON check", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  const requests = chatLines(model, 1, { json_check: "check", response_format: { type: "json_object" } });
  const { error } = await account.request("POST", "/api/v1/batches", { endpoint: requests[0].url, requests });
  expect(error).toMatchObject({ param: "requests[0].body.json_check" });
});

test("a route's private lane keeps the embeddings and the judge from a public provider", async () => {
  const [account, open, enclave] = [
    await gateway.account(),
    await gateway.offer(),
    await offerEnclave(gateway),
  ];
  await account.data("PUT", "/api/v1/routes/private", {
    models: [enclave.model],
    provider: { lane: "attested" },
  });
  const model = "@route/private";
  const requests = {
    [RAG]: { model, embedding_model: open.model, top_k: 1, documents: ["One.", "Two."], question: "Which?" },
    [COUNCIL]: councilOf(model, { judge: open.model, messages: HELLO }),
  };
  for (const [path, body] of Object.entries(requests))
    expect((await account.request("POST", path, body)).error.type).toBe("no_eligible_provider");
  expect([open.calls.length, enclave.calls.length]).toEqual([0, 2]);
});
