// Ollama's routes and rerank. What they share with other dialects is in the matrix.
import { OpenRouter } from "@openrouter/sdk";
import { describe, expect, test } from "vitest";
import { verifyReceipt } from "../../sdk/index.ts";
import { ollamaOf } from "../support/callers/ollama.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { says } from "../support/provider.ts";
import { answer, breakOff, delta, error, json, pause, ROLE, stream } from "../support/replies.ts";

const gateway = useGateway();

async function setUp(standIn) {
  const [provider, account] = [await gateway.offer(standIn), await gateway.account()];
  return { provider, account, model: provider.model, ollama: ollamaOf(account) };
}

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

describe("/api/chat", () => {
  test("streams unless told not to, and its last line has a receipt for the lines before", async () => {
    const { account, model } = await setUp();
    const request = JSON.stringify({ model, messages: HELLO });
    const { headers, chunks, receipt, bytes, text } = await account.request("POST", "/api/chat", request);
    expect(headers.get("content-type")).toBe("application/x-ndjson");
    expect(chunks.map(({ message, done }) => [message.content, done])).toEqual([
      ["Hello ", false],
      ["there.", false],
      ["", true],
    ]);
    // 10 × 1,000,000 + 5 × 2,000,000
    expect(chunks[2]).toMatchObject({
      model,
      done_reason: "stop",
      prompt_eval_count: 10,
      eval_count: 5,
      cost_pico: "20000000",
    });
    expect(chunks[2].eval_duration).toBeGreaterThan(0);
    const keys = await gateway.anonymous.data("GET", "/.well-known/jwks.json");
    const claims = await verifyReceipt(receipt, {
      keys,
      salt: headers.get("x-receipt-salt"),
      request,
      response: bytes,
    });
    expect(claims.response_bytes).toBe(text.trimEnd().lastIndexOf("\n") + 1);
  });

  test("carries options, a schema and images, and names the options that have no counterpart", async () => {
    const { provider, account, model } = await setUp();
    const format = { type: "object", properties: { a: { type: "integer" } } };
    const { headers } = await account.request("POST", "/api/chat", {
      model: `${model}:latest`,
      messages: [{ role: "User", content: "What is it?", images: [`${PNG.toString("base64")}\n`] }],
      options: {
        temperature: 0,
        seed: 7,
        stop: ["END"],
        num_predict: 50,
        num_ctx: 8192,
        repeat_penalty: 1.1,
      },
      format,
      think: "high",
      keep_alive: "5m",
      stream: false,
    });
    expect(headers.get("x-waybill-dropped")).toBe("options.num_ctx, options.repeat_penalty");
    const url = `data:image/png;base64,${PNG.toString("base64")}`;
    expect(provider.calls[0].body).toEqual({
      model: "upstream-name",
      messages: [
        {
          role: "user",
          content: [
            { type: "image_url", image_url: { url } },
            { type: "text", text: "What is it?" },
          ],
        },
      ],
      temperature: 0,
      seed: 7,
      stop: ["END"],
      max_tokens: 50,
      response_format: { type: "json_schema", json_schema: { name: "response", schema: format } },
      reasoning_effort: "high",
    });
  });

  test("matches results to calls by the tool's name, and otherwise by their order", async () => {
    const { provider, ollama, model } = await setUp();
    const tool_calls = ["a", "b", "a"].map((name) => ({ function: { name, arguments: {} } }));
    const results = [{ tool_name: "b" }, {}, { tool_name: "a" }].map((fields) => ({
      role: "tool",
      content: "1",
      ...fields,
    }));
    await ollama.chat({
      model,
      messages: [...HELLO, { role: "assistant", content: "", tool_calls }, ...results],
    });
    expect(provider.calls[0].body.messages.slice(2).map(({ tool_call_id }) => tool_call_id)).toEqual([
      "c00000001",
      "c00000000",
      "c00000002",
    ]);
  });

  test("keeps a quiet stream alive with empty lines of its own kind", async () => {
    const { ollama, model } = await setUp({
      reply: stream(ROLE, delta({ content: "One" }), pause(4300), delta({ content: " two" }, "stop")),
    });
    const contents = [];
    for await (const { message } of await ollama.chat({ model, messages: HELLO, stream: true }))
      contents.push(message.content);
    expect(contents.slice(0, 2)).toEqual(["One", ""]);
    expect(contents.join("")).toBe("One two");
  });

  test("ends a broken stream with an error and a receipt, and never says done", async () => {
    const { account, model } = await setUp({ reply: stream(ROLE, delta({ content: "One" }), breakOff) });
    const { chunks, receipt } = await account.request("POST", "/api/chat", { model, messages: HELLO });
    expect(chunks.map(({ done }) => done)).toEqual([false, undefined]);
    expect(chunks[1]).toMatchObject({
      type: "provider_error",
      error: expect.stringMatching(/broke off.*You were charged/),
    });
    expect(await gateway.claims(receipt)).toMatchObject({ complete: false });
  });

  test.each([
    [{ model: "nobody/nothing" }, 404, /^There is no model "nobody\/nothing"/],
    [
      { messages: [{ role: "user", images: ["AAAA"] }] },
      400,
      /^messages\[0\]\.images\[0\]: is not the base64/,
    ],
    [{ messages: [...HELLO, { role: "tool", content: "1" }] }, 400, /^messages\[1\]: answers no tool call/],
    [
      { messages: [{ role: "system", images: [PNG.toString("base64")] }, ...HELLO] },
      400,
      /^messages\[0\]\.images: can be only in a user's or a tool's message/,
    ],
    [
      { messages: [...HELLO, { role: "assistant", images: [PNG.toString("base64")] }] },
      400,
      /^messages\[1\]\.images: can be only/,
    ],
    [{ messages: [], keep_alive: { toString: 1, valueOf: 1 } }, 400, /^keep_alive: /],
    [{ options: { temperature: "hot" } }, 400, /^options\.temperature: expected number/],
  ])("refuses %j in words that the SDK shows", async (fields, status_code, message) => {
    const { ollama, model } = await setUp();
    await expect(ollama.chat({ model, messages: HELLO, ...fields })).rejects.toMatchObject({
      status_code,
      message: expect.stringMatching(message),
    });
  });

  test("takes the key from the URL's user or password", async () => {
    const { account, model } = await setUp();
    const statusWith = async (credentials) => {
      const headers = { authorization: `Basic ${btoa(credentials)}` };
      return (
        await clientOf(gateway.url).request("POST", "/api/chat", { model, messages: HELLO }, { headers })
      ).status;
    };
    expect(await statusWith(`ollama:${account.key}`)).toBe(200);
    expect(await statusWith(`${account.key}:`)).toBe(200);
    expect(await statusWith("ollama:wrong")).toBe(401);
  });
});

describe("/api/generate", () => {
  test("answers a prompt as a conversation, with its thinking", async () => {
    const { provider, ollama, model } = await setUp({
      reply: says({ reasoning: "Hm.", text: "Blue.", finish: "length" }),
    });
    const reply = await ollama.generate({ model, system: "Be brief.", prompt: "Sky?", think: true });
    expect(reply).toMatchObject({ response: "Blue.", thinking: "Hm.", done: true, done_reason: "length" });
    expect(provider.calls[0].body.messages).toEqual([
      { role: "system", content: "Be brief." },
      { role: "user", content: "Sky?" },
    ]);
  });

  test("fills in before a suffix as a text completion", async () => {
    const { provider, ollama, model } = await setUp({ reply: answer("a + b") });
    let text = "";
    for await (const part of await ollama.generate({ model, prompt: "return ", suffix: ";", stream: true }))
      text += part.response;
    expect(text).toBe("a + b");
    expect(provider.calls[0]).toMatchObject({
      path: "/v1/completions",
      body: { prompt: "return ", suffix: ";" },
    });
  });

  test("refuses a context, and says why", async () => {
    const { ollama, model } = await setUp();
    await expect(ollama.generate({ model, prompt: "More", context: [1, 2] })).rejects.toThrow(
      /^context: stands for text that we do not keep/,
    );
  });

  test("loads and unloads a model for free", async () => {
    const { provider, account, ollama, model } = await setUp();
    expect(await ollama.generate({ model, prompt: "" })).toMatchObject({
      response: "",
      done: true,
      done_reason: "load",
    });
    expect(await ollama.chat({ model, messages: [], keep_alive: "0s" })).toMatchObject({
      done_reason: "unload",
    });
    await expect(ollama.chat({ model: "nobody/nothing" })).rejects.toMatchObject({ status_code: 404 });
    expect([provider.calls.length, (await account.credits()).usage_pico]).toEqual([0, "0"]);
  });
});

test.each(["openai", "gemini"])("embeddings come from a provider of the dialect %s", async (dialect) => {
  const { account, ollama, model } = await setUp({ dialect });
  const vectors = [
    [0.5, -1, 0],
    [0.5, -1, 1],
  ];
  expect((await ollama.embed({ model, input: ["a", "b"] })).embeddings).toEqual(vectors);
  expect((await ollama.embeddings({ model, prompt: "a" })).embedding).toEqual(vectors[0]);
  // OpenAI's SDK asks for base64, and decodes it.
  const { data } = await account.openai().embeddings.create({ model, input: ["a", "b"] });
  expect(data.map(({ embedding }) => embedding)).toEqual(vectors);
});

test("tags, show, ps and version describe the catalogue", async () => {
  const spec = { supported_parameters: ["tools", "reasoning"], input_modalities: ["text"] };
  const { ollama, model } = await setUp({ spec });
  const embedder = await gateway.offer({ spec: { operations: ["embedding"] } });
  const ranker = await gateway.offer({ spec: { operations: ["rerank"] } });
  const names = (await ollama.list()).models.map(({ name }) => name);
  expect([model, embedder.model, ranker.model].map((name) => names.includes(name))).toEqual([
    true,
    true,
    false,
  ]);
  expect(await ollama.show({ model })).toMatchObject({
    capabilities: ["completion", "tools", "thinking"],
    model_info: { "general.architecture": "test", "test.context_length": 100_000 },
  });
  expect((await ollama.show({ model: embedder.model })).capabilities).toEqual(["embedding"]);
  await expect(ollama.show({ model: "nobody/nothing" })).rejects.toMatchObject({ status_code: 404 });
  expect(await ollama.ps()).toEqual({ models: [] });
  expect((await ollama.version()).version).toMatch(/^\d+\.\d+\.\d+$/);
});

describe("rerank", () => {
  const request = { query: "Capital?", documents: ["Lyon", { text: "Paris" }, "Nice"], top_n: 2 };
  const results = [
    { index: 1, relevance_score: 0.9 },
    { index: 0, relevance_score: 0.2 },
  ];
  const BY_SEARCH = { pricing: { prompt: "0", completion: "0", search_unit: "0.002" } };

  test("is charged by Cohere's search units, and satisfies OpenRouter's SDK", async () => {
    const reply = json({ results, meta: { billed_units: { search_units: 3 } } });
    const { provider, account, model } = await setUp({ spec: BY_SEARCH, reply });
    const sdk = new OpenRouter({ apiKey: account.key, serverURL: `${gateway.url}/api/v1` });
    const ranking = await sdk.rerank.rerank({ requestBody: { ...request, model, topN: 2 } });
    expect(provider.calls[0].body).toEqual({
      ...request,
      model: "upstream-name",
      documents: ["Lyon", "Paris", "Nice"],
    });
    expect(ranking.results.map(({ document, relevanceScore }) => [document.text, relevanceScore])).toEqual([
      ["Paris", 0.9],
      ["Lyon", 0.2],
    ]);
    expect(ranking.usage).toMatchObject({ searchUnits: 3, cost: 0.006 });
    const { receipt } = await account.data("GET", `/api/v1/receipts/${ranking.id}`);
    expect(await gateway.claims(receipt)).toMatchObject({ search_units: 3, cost_pico: "6000000000" });
  });

  test("is charged by Jina's tokens, and leaves the documents out when asked to", async () => {
    const echoed = results.map((result) => ({ ...result, document: { text: "echo" } }));
    const { account, model } = await setUp({ reply: json({ results: echoed, usage: { total_tokens: 40 } }) });
    const reply = await account.request("POST", "/v1/rerank", { ...request, model, return_documents: false });
    expect(reply.json.results).toEqual(results);
    expect(reply.usage).toMatchObject({ total_tokens: 40, cost_pico: "40000000" });
  });

  test("is held for every piece that long documents can be cut into", async () => {
    const { model } = await gateway.offer({ spec: BY_SEARCH });
    // With the query, each is three pieces of 500, so 100 of them are three units.
    const documents = Array(100).fill("x".repeat(1200));
    const { error } = await (await gateway.account("0.005")).request("POST", "/v2/rerank", {
      model,
      query: "q",
      documents,
    });
    expect(error.metadata).toMatchObject({ required_usd: "0.006" });
  });

  test.each([
    ["names a document that was not sent", json({ results: [{ index: 3, relevance_score: 1 }] })],
    ["has no results", json({ results: [] })],
    ["fails", error(500)],
  ])("is free if the provider %s", async (_, reply) => {
    const { account, model } = await setUp({ spec: BY_SEARCH, reply });
    expect((await account.request("POST", "/v1/rerank", { ...request, model })).status).toBe(502);
    expect((await account.credits()).usage_pico).toBe("0");
  });
});
