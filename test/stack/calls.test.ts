import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { ReceiptError, verifyReceipt } from "../../sdk/index.ts";
import { HELLO } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { answer, chunk, DONE, delta, json, stream, usage, whole } from "../support/replies.ts";

const gateway = useGateway();

const salted = (salt, bytes) =>
  createHash("sha256").update(Buffer.from(salt, "hex")).update(bytes).digest("hex");

describe.each(["/v1", "/api/v1"])("the openai SDK under %s", (prefix) => {
  test("gets a whole answer, charged for 10 and 5 tokens", async () => {
    const [{ model, calls }, account] = [await gateway.offer(), await gateway.account("5")];
    const reply = await account.openai(prefix).chat.completions.create({ model, messages: HELLO });

    expect(reply).toMatchObject({
      model,
      object: "chat.completion",
      choices: [{ message: { content: "Hello there." }, finish_reason: "stop" }],
    });
    expect(reply.usage).toMatchObject({
      prompt_tokens: 10,
      completion_tokens: 5,
      total_tokens: 15,
      cost: 0.00002,
      cost_pico: "20000000",
    });
    expect(calls.map(({ body }) => body)).toEqual([{ model: "upstream-name", messages: HELLO }]);
    expect(await account.credits()).toMatchObject({
      total_credits: 5,
      total_usage: 0.00002,
      balance_usd: "4.99998",
      held_usd: "0",
    });
    expect(await account.generation(reply.id)).toMatchObject({
      model,
      total_cost: 0.00002,
      tokens_prompt: 10,
      streamed: false,
    });
  });

  test("assembles a stream, with its usage and cost", async () => {
    const [{ model }, account] = [await gateway.offer(), await gateway.account()];
    const reply = await account
      .openai(prefix)
      .chat.completions.stream({ model, messages: HELLO })
      .finalChatCompletion();
    expect(reply.choices).toMatchObject([
      { message: { role: "assistant", content: "Hello there." }, finish_reason: "stop" },
    ]);
    expect(reply.usage.cost).toBe(0.00002);
  });

  test("continues a text, whole and streamed", async () => {
    const [{ model }, account] = [await gateway.offer(), await gateway.account()];
    const { completions } = account.openai(prefix);
    expect(await completions.create({ model, prompt: "Say" })).toMatchObject({
      object: "text_completion",
      choices: [{ text: "Hello there." }],
    });
    let text = "";
    for await (const part of await completions.create({ model, prompt: "Say", stream: true }))
      text += part.choices[0].text;
    expect(text).toBe("Hello there.");
    expect((await account.credits()).usage_pico).toBe("40000000");
  });

  test("gets embeddings in its default base64 from a provider that only sends floats", async () => {
    const [{ model, calls }, account] = [await gateway.offer(), await gateway.account()];
    const reply = await account.openai(prefix).embeddings.create({ model, input: ["one", "two"] });
    expect(calls[0].body.encoding_format).toBe("base64");
    expect(reply.data.map(({ embedding }) => embedding)).toEqual([
      [0.5, -1, 0],
      [0.5, -1, 1],
    ]);
    expect(reply.usage).toEqual({
      prompt_tokens: 10,
      total_tokens: 10,
      cost: 0.00001,
      cost_pico: "10000000",
    });
  });

  test("lists models", async () => {
    const [{ model }, account] = [await gateway.offer(), await gateway.account()];
    const { data } = await account.openai(prefix).models.list();
    expect(data.find(({ id }) => id === model)).toMatchObject({
      object: "model",
      owned_by: "test",
      pricing: { prompt: "0.000001" },
    });
  });
});

describe("a request", () => {
  test("reaches the provider with its tools, image, JSON format and unknown fields as they were", async () => {
    const calls = [{ id: "call_1", type: "function", function: { name: "look", arguments: '{"at":"sky"}' } }];
    const provider = await gateway.offer({
      alsoKnows: ["guided_regex"],
      reply: whole({ content: null, tool_calls: calls }, usage(9, 9), "tool_calls"),
    });
    const fields = {
      messages: [
        {
          role: "user",
          content: [
            { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
            { type: "text", text: "é😀", cache_control: { type: "ephemeral" } },
          ],
        },
        { role: "assistant", content: null, reasoning_content: "Hm.", tool_calls: calls },
        { role: "tool", tool_call_id: "call_1", content: "blue" },
      ],
      tools: [{ type: "function", function: { name: "look", parameters: { type: "object" } } }],
      tool_choice: "required",
      response_format: { type: "json_schema", json_schema: { name: "x", schema: {} } },
      temperature: 1.9,
      guided_regex: "a+",
    };
    const reply = await (await gateway.account()).chat(provider.model, {
      ...fields,
      provider: { sort: "price" },
      usage: { include: true },
    });
    expect(provider.calls[0].body).toEqual({ ...fields, model: "upstream-name" });
    expect(reply.json.choices[0]).toMatchObject({
      message: { content: null, tool_calls: calls },
      finish_reason: "tool_calls",
    });
  });

  test("keeps a 64-bit seed digit for digit", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    await account.request(
      "POST",
      "/v1/chat/completions",
      `{"model":"${provider.model}","seed":9223372036854775807,"messages":${JSON.stringify(HELLO)}}`,
    );
    expect(provider.calls[0].raw).toContain('"seed":9223372036854775807');
  });

  test("has its reasoning object put in the provider's field, and what is left over named", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    const reply = await account.chat(provider.model, { reasoning: { effort: "high", exclude: true } });
    expect(provider.calls[0].body).toEqual({
      model: "upstream-name",
      messages: HELLO,
      reasoning_effort: "high",
    });
    expect(reply.headers.get("x-waybill-dropped")).toBe("reasoning.exclude");
  });

  test("follows the provider's quirks", async () => {
    const quirks = {
      max_tokens_field: "max_completion_tokens",
      reasoning_field: "reasoning",
      stream_options: false,
    };
    const provider = await gateway.offer({ options: { quirks }, alsoKnows: ["reasoning"] });
    await (await gateway.account()).chat(provider.model, {
      max_tokens: 7,
      reasoning: { max_tokens: 3 },
      stream: true,
    });
    expect(provider.calls[0].body).toEqual({
      model: "upstream-name",
      messages: HELLO,
      max_completion_tokens: 7,
      reasoning: { max_tokens: 3 },
      stream: true,
    });
  });

  test.each([false, true])("names a parameter that the provider lacks (stream: %s)", async (stream) => {
    const provider = await gateway.offer({ spec: { supported_parameters: ["temperature"] } });
    const reply = await (await gateway.account()).chat(provider.model, {
      stream,
      temperature: 0,
      top_k: 5,
      seed: 1,
    });
    expect(reply.headers.get("x-waybill-dropped")).toBe("top_k, seed");
    expect(provider.calls[0].body).toMatchObject({ temperature: 0 });
  });

  test("cannot buy a feature that its price does not cover", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    const reply = await account.chat(provider.model, { service_tier: "priority", web_search_options: {} });
    expect(reply.headers.get("x-waybill-dropped")).toBe("service_tier, web_search_options");
    expect(provider.calls[0].body).toEqual({ model: "upstream-name", messages: HELLO });
  });

  test("may name a model without its author", async () => {
    const { model } = await gateway.offer({ model: "acme/unique-name:latest" });
    expect((await (await gateway.account()).chat("unique-name")).json.model).toBe(model);
  });

  test("with n = 2 gets both choices of a stream", async () => {
    const steps = [
      delta({ content: "A" }, null, 0),
      delta({ content: "B" }, null, 1),
      delta({}, "length", 1),
      delta({ content: "a" }, "stop", 0),
    ];
    const { model } = await gateway.offer({ reply: stream(...steps, chunk({ usage: usage(4, 3) }), DONE) });
    const reply = await (await gateway.account())
      .openai()
      .chat.completions.stream({ model, messages: HELLO, n: 2 })
      .finalChatCompletion();
    expect(reply.choices.map(({ message, finish_reason }) => [message.content, finish_reason])).toEqual([
      ["Aa", "stop"],
      ["B", "length"],
    ]);
  });
});

describe("a reply", () => {
  test("has a provider's omissions repaired and its finish reason put in common words", async () => {
    const message = { tool_calls: [{ function: { name: "look", arguments: { at: "sky" } } }] };
    const { model } = await gateway.offer({
      reply: json({ choices: [{ message, finish_reason: "tool_use" }], usage: usage(1, 1, { cost: 99 }) }),
    });
    const { json: reply } = await (await gateway.account()).chat(model);
    expect(reply.choices).toEqual([
      {
        index: 0,
        logprobs: null,
        finish_reason: "tool_calls",
        native_finish_reason: "tool_use",
        message: {
          role: "assistant",
          content: null,
          tool_calls: [
            {
              id: expect.stringMatching(/^call_/),
              type: "function",
              function: { name: "look", arguments: '{"at":"sky"}' },
            },
          ],
        },
      },
    ]);
    expect(reply.usage.cost).toBe(0.000003);
  });

  test("ends a stream with the usage chunk that each kind of client expects", async () => {
    const [{ model }, account] = [await gateway.offer(), await gateway.account()];
    const lastChoices = async (path, more) =>
      (await account.request("POST", path, { model, messages: HELLO, stream: true, ...more })).chunks.at(-1)
        .choices;
    const asked = { stream_options: { include_usage: true } };
    const empty = [{ index: 0, delta: { content: "" }, finish_reason: null }];
    expect(await lastChoices("/v1/chat/completions", asked)).toEqual([]);
    expect(await lastChoices("/v1/chat/completions", {})).toEqual(empty);
    expect(await lastChoices("/api/v1/chat/completions", asked)).toEqual(empty);
  });
});

describe.each([false, true])("a receipt (stream: %s)", (stream) => {
  async function call() {
    const [provider, account] = [
      await gateway.offer({ reply: answer("Ünï 😀 done.") }),
      await gateway.account(),
    ];
    const request = JSON.stringify({ model: provider.model, messages: HELLO, stream }, null, 1);
    const reply = await account.request("POST", "/v1/chat/completions", request);
    return { provider, account, request, reply, salt: reply.headers.get("x-receipt-salt") };
  }

  test("verifies with jose and covers the bytes of both bodies", async () => {
    const { provider, account, request, reply, salt } = await call();
    const covered = stream ? reply.bytes.subarray(0, reply.bytes.indexOf(": receipt ")) : reply.bytes;
    expect(salt).toMatch(/^[0-9a-f]{32}$/);
    expect(await gateway.claims(reply.receipt)).toEqual({
      v: 1,
      id: reply.id,
      iat: expect.closeTo(Date.now() / 1000, -3),
      model: provider.model,
      provider: provider.id,
      lane: "public",
      route: { reason: "only_offer" },
      price: { list: expect.stringMatching(/^[0-9a-f]{64}$/), index: expect.any(Number) },
      tokens: { prompt: 10, completion: 5, reasoning: 0, cache_read: 0, cache_write: 0 },
      images: 0,
      estimated: false,
      cost_pico: "20000000",
      finish_reason: "stop",
      complete: true,
      request_sha256: salted(salt, request),
      response_sha256: salted(salt, covered),
      response_bytes: covered.length,
    });
    expect((await account.data("GET", `/api/v1/receipts/${reply.id}`)).receipt).toBe(reply.receipt);
    if (stream) expect(reply.text.endsWith(`: receipt ${reply.receipt}\n\ndata: [DONE]\n\n`)).toBe(true);
  });

  test("passes the SDK's check, and fails it with one character changed anywhere", async () => {
    const { request, reply, salt } = await call();
    const evidence = {
      keys: await gateway.anonymous.data("GET", "/.well-known/jwks.json"),
      salt,
      request,
      response: reply.bytes,
    };
    expect((await verifyReceipt(reply.receipt, evidence)).cost_pico).toBe("20000000");

    const [header, payload, signature] = reply.receipt.split(".");
    const cheaper = Buffer.from(
      Buffer.from(payload, "base64url").toString().replace("20000000", "10000000"),
    ).toString("base64url");
    await expect(verifyReceipt([header, cheaper, signature].join("."), evidence)).rejects.toThrow(
      ReceiptError,
    );
    await expect(
      verifyReceipt(reply.receipt, { ...evidence, request: request.replace("Hello", "Jello") }),
    ).rejects.toThrow("this request");
    await expect(
      verifyReceipt(reply.receipt, { ...evidence, response: reply.text.replace("done", "gone") }),
    ).rejects.toThrow("this reply");
  });
});
