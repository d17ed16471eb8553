import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { chatLines, outcomeOf, submitInline } from "../support/batches.ts";
import { CALLERS } from "../support/callers/index.ts";
import { startCollector } from "../support/collector.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { marker, placesWith, STEM } from "../support/leaks.ts";
import { says } from "../support/provider.ts";
import { answer, error, json, usage } from "../support/replies.ts";
import { saying, shapedKey } from "../support/shaping.ts";

const operator = await startCollector({ path: "/otlp/v1/traces", needs: { authorization: "Bearer a+b" } });
const gateway = useGateway({
  variables: {
    ...SIMULATING,
    ALLOW_LOOPBACK: "true",
    OTEL_EXPORTER_OTLP_ENDPOINT: `${operator.url}/otlp/`,
    OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer%20a+b",
  },
});
const world = {};

beforeAll(async () => {
  world.account = await gateway.account();
  world.provider = await gateway.offer({ reply: says({ text: marker("answer"), usage: { cached: 4 } }) });
});
afterAll(async () => {
  await operator.close();
  expect(operator.faults).toEqual([]);
  expect(placesWith({ operator: operator.bodies.join(), logs: gateway.logs.join() }, [STEM])).toEqual([]);
});

async function traced(tracing = {}, parts = {}, terms = { needs: { "x-team": "secret" } }) {
  const collector = await startCollector(terms);
  onTestFinished(collector.close);
  const own = tracing.type ? {} : { type: "otlp", headers: { "X-Team": "secret" } };
  const key = await shapedKey(world.account, {
    ...parts,
    tracing: { ...own, endpoint: collector.url, ...tracing },
  });
  return { collector, key, path: `/api/v1/keys/${key.hash}/tracing` };
}

const spanAt = (collector, reply) =>
  eventually(() => {
    expect(collector.faults).toEqual([]);
    expect(collector.spanOf(reply)).toBeDefined();
    return collector.spanOf(reply);
  });

const [traceId, parentSpanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];

test("a call is one span in its caller's trace, for the operator and the owner, without content", async () => {
  const { collector, key } = await traced();
  const { model, id, calls } = world.provider;
  const headers = { traceparent: `00-${traceId}-${parentSpanId}-01`, "idempotency-key": randomUUID() };
  const body = {
    ...saying(marker("prompt")),
    stop: [marker("stop")],
    temperature: 1,
    max_tokens: 50,
    stream: true,
  };
  const reply = await key.chat(model, body, { headers });
  const retry = await key.chat(model, body, {
    headers: { ...headers, traceparent: `00-${traceId}-${"1".repeat(16)}-01` },
  });
  expect([retry.id, calls.at(-1).headers.traceparent]).toEqual([reply.id, undefined]);

  const span = await spanAt(collector, reply);
  expect(span).toMatchObject({ traceId, parentSpanId, name: `chat ${model}`, kind: 3, status: {} });
  expect(span.attributes).toEqual({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": id,
    "gen_ai.request.model": model,
    "gen_ai.request.stream": true,
    "gen_ai.request.max_tokens": 50,
    "gen_ai.request.temperature": 1,
    "gen_ai.response.id": reply.id,
    "gen_ai.response.model": model,
    "gen_ai.response.finish_reasons": ["stop"],
    "gen_ai.response.time_to_first_chunk": expect.any(Number),
    "gen_ai.usage.input_tokens": 10,
    "gen_ai.usage.cache_read.input_tokens": 4,
    "gen_ai.usage.output_tokens": 5,
    "gen_ai.usage.cost": 0.00002,
    "waybill.cost_pico": "20000000",
    "waybill.attempts": [`${id}: ok`],
    "waybill.dialect": "openai",
    "waybill.usage_estimated": false,
  });
  expect(collector.spans).toHaveLength(1);
  expect((await spanAt(operator, reply)).attributes).toEqual({
    ...span.attributes,
    "waybill.account": world.account.id,
  });
});

test("a whole reply's span has top_k and what was written to the cache, and says nothing of a stream", async () => {
  const { collector, key } = await traced();
  const counts = usage(10, 5, { prompt_tokens_details: { cache_write_tokens: 3 } });
  const { model } = await gateway.offer({
    reply: answer("Hello.", counts),
    spec: { supported_parameters: ["max_tokens"] },
  });
  const reply = await key.chat(model, { top_k: 40 });
  const { attributes } = await spanAt(collector, reply);
  expect(attributes).toMatchObject({
    "gen_ai.request.top_k": 40,
    "gen_ai.usage.cache_write.input_tokens": 3,
  });
  expect(Object.keys(attributes).filter((name) => /stream|chunk/.test(name))).toEqual([]);
});

test("content goes to an owner who asks, in every dialect, and only as the guardrails left it", async () => {
  const turn = {
    reasoning: "Hm.",
    text: `${marker("answer")} bob@example.org`,
    calls: [{ name: "f", input: { a: 1 } }],
  };
  const { model } = await gateway.offer({ reply: says(turn), spec: { max_output_tokens: 16_000 } });
  const redact = { personal_data: "redact" };
  const { collector, key, path } = await traced({}, { guardrails: { input: redact, output: redact } });
  await world.account.data("PATCH", path, { include_content: true });
  for (const { converse } of Object.values(CALLERS))
    for (const stream of [false, true])
      await converse(key, { model, stream }).ask(`${marker("prompt")} ada@example.org`);

  await eventually(() => expect(collector.spans).toHaveLength(8));
  for (const { attributes } of collector.spans) {
    expect(JSON.parse(attributes["gen_ai.input.messages"])).toEqual([
      { role: "user", parts: [{ type: "text", content: `${marker("prompt")} [redacted]` }] },
    ]);
    const parts = [
      { type: "reasoning", content: "Hm." },
      { type: "text", content: `${marker("answer")} [redacted]` },
      { type: "tool_call", id: "call_0", name: "f", arguments: '{"a":1}' },
    ];
    expect(JSON.parse(attributes["gen_ai.output.messages"])).toEqual([
      { role: "assistant", parts, finish_reason: "tool_call" },
    ]);
  }
});

test("Langfuse gets its own path, login and names for content", async () => {
  const needs = { authorization: `Basic ${btoa("pk-lf-1:sk-lf-2")}`, "x-langfuse-ingestion-version": "4" };
  const tracing = { type: "langfuse", public_key: "pk-lf-1", secret_key: "sk-lf-2", include_content: true };
  const { collector, key, path } = await traced(tracing, {}, { path: "/api/public/otel/v1/traces", needs });
  const { attributes } = await spanAt(collector, await key.chat(world.provider.model));
  expect(attributes["langfuse.observation.output"]).toContain(marker("answer"));
  expect((await world.account.request("GET", path)).text).not.toMatch(/-lf-|127\.0/);
});

test("a call on a private lane has no span anywhere, even if only a saved route put it there", async () => {
  const { model } = await offerEnclave(gateway);
  await world.account.data("PUT", "/api/v1/routes/private", {
    models: [model],
    provider: { lane: "attested" },
  });
  const { collector, key } = await traced({ include_content: true });
  const hidden = [
    await key.chat("@route/private"),
    await key.chat(model, { provider: { lane: "attested" }, stream: true }),
  ];
  const shown = await key.chat(model);
  await Promise.all([spanAt(collector, shown), spanAt(operator, shown)]);
  expect(hidden.map(({ status }) => status)).toEqual([200, 200]);
  expect([collector.spans.length, ...hidden.map(operator.spanOf)]).toEqual([1, undefined, undefined]);
});

test("a failed call, an embedding and a batch's line each have a span", async () => {
  const { collector, key } = await traced();
  const broken = await gateway.offer({ reply: error(500, marker("complaint")) });
  const embedder = await gateway.offer({
    reply: json({ data: [{ embedding: [1] }], usage: { prompt_tokens: 3 } }),
  });
  await key.chat(broken.model);
  await key.request("POST", "/v1/embeddings", { model: embedder.model, input: "a" });
  const batch = await outcomeOf(key, submitInline(key, chatLines(world.provider.model, 1)));
  await eventually(() => expect(collector.spans).toHaveLength(3));
  expect(collector.spans).toMatchObject([
    {
      status: { code: 2 },
      attributes: { "error.type": "provider_error", "gen_ai.provider.name": broken.id },
    },
    { name: `embeddings ${embedder.model}`, attributes: { "gen_ai.usage.input_tokens": 3 } },
    { attributes: { "waybill.source": batch.id } },
  ]);
  expect(collector.bodies.join()).not.toContain(STEM);
});

test("a collector that hangs or fails does not touch the call, and only a status that OTLP names is retried", async () => {
  const [hung, busy, refusing] = [await traced(), await traced(), await traced()];
  hung.collector.isHung = true;
  busy.collector.statuses.push(503);
  refusing.collector.statuses.push(400);
  const replies = await Promise.all([hung, busy, refusing].map(({ key }) => key.chat(world.provider.model)));
  await eventually(() => expect(hung.collector.bodies).toHaveLength(1));
  replies.push(await hung.key.chat(world.provider.model, { stream: true }));
  expect(replies.map(({ content }) => content)).toEqual(Array(4).fill(marker("answer")));
  await spanAt(busy.collector, replies[1]);
  await eventually(() =>
    expect(gateway.logs.join()).toContain('"collector":"customer","status":400,"spans":1'),
  );
  expect([busy, refusing].map(({ collector }) => collector.bodies.length)).toEqual([2, 1]);
});

test("an owner can try a destination, and is told of one that cannot be used", async () => {
  const { collector, path } = await traced();
  const { account } = world;
  expect(await account.data("POST", `${path}/test`)).toEqual({ delivered: true, status: 200 });
  await account.data("PUT", path, { type: "otlp", endpoint: collector.url });
  expect(await account.data("POST", `${path}/test`)).toEqual({ delivered: false, status: 401 });
  const framed = await account.request("PUT", path, {
    type: "otlp",
    endpoint: collector.url,
    headers: { Host: "x" },
  });
  const withLogin = await account.request("PUT", path, {
    type: "otlp",
    endpoint: collector.url.replace("//", "//a:b@"),
  });
  expect([framed.error.param, withLogin.error.param]).toEqual(["headers.Host", "endpoint"]);
  await account.data("DELETE", path);
  expect((await account.request("POST", `${path}/test`)).status).toBe(409);
});
