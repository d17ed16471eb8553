// OpenRouter's SDK validates every reply, so a call that returns has passed its schema.
import { OpenRouter } from "@openrouter/sdk";
import { beforeAll, expect, test } from "vitest";
import { HELLO } from "../support/client.ts";
import { PRICING, useGateway } from "../support/gateway.ts";
import { chunk, DONE, data, delta, error, ROLE, STOP, stream, usage, whole } from "../support/replies.ts";

const gateway = useGateway();
const world = {};

const sdk = (apiKey) =>
  new OpenRouter({ apiKey, serverURL: `${gateway.url}/api/v1`, retryConfig: { strategy: "none" } });
const chat = (client, model, more) => client.chat.send({ chatRequest: { model, messages: HELLO, ...more } });

async function all(items) {
  const list = [];
  for await (const item of await items) list.push(item);
  return list;
}

beforeAll(async () => {
  world.account = await gateway.account("5");
  world.client = sdk(world.account.key);
  const overrides = [{ min_prompt_tokens: 50_000, prompt: "0.000003" }];
  world.chat = await gateway.offer({
    model: "acme/chat",
    spec: { pricing: { ...PRICING, overrides }, supported_parameters: ["tools"], quantization: "fp8" },
  });
  world.embed = await gateway.offer({ model: "acme/embed", spec: { operations: ["embedding"] } });
});

test("models are listed by page, counted and read, with their endpoints", async () => {
  const { models, endpoints, embeddings } = world.client;
  const ids = (pages) => pages.map(({ result }) => result.data.map(({ id }) => id));
  expect(ids(await all(models.list()))).toEqual([["acme/chat", "acme/embed"]]);
  const pages = await all(models.list({ limit: 1 }));
  expect(ids(pages)).toEqual([["acme/chat"], ["acme/embed"], []]);
  expect(pages[0].result).toMatchObject({
    totalCount: 2,
    links: { next: "/api/v1/models?offset=1&limit=1" },
  });
  expect(ids(await all(models.list({ supportedParameters: "tools" })))).toEqual([["acme/chat"]]);
  expect(ids(await all(embeddings.listModels()))).toEqual([["acme/embed"]]);
  expect(await models.count()).toEqual({ data: { count: 2 } });
  expect(await models.count({ outputModalities: "text" })).toEqual({ data: { count: 1 } });

  const name = { author: "acme", slug: "chat" };
  expect((await models.get(name)).data.pricing).toMatchObject({
    ...PRICING,
    overrides: [{ minPromptTokens: 50_000 }],
  });
  expect((await endpoints.list(name)).data.endpoints).toMatchObject([
    { tag: world.chat.id, quantization: "fp8" },
  ]);
});

test("a whole reply, its generation and the credits agree on the cost", async () => {
  const client = sdk((await gateway.account("1")).key);
  const reply = await chat(client, "acme/chat", { provider: { sort: "price" }, maxTokens: 50 });
  expect(reply).toMatchObject({
    choices: [{ message: { content: "Hello there." } }],
    usage: { cost: 0.00002 },
  });
  expect((await client.generations.getGeneration({ id: reply.id })).data).toMatchObject({
    totalCost: 0.00002,
    tokensPrompt: 10,
    isByok: false,
  });
  expect((await client.credits.getCredits()).data).toEqual({ totalCredits: 1, totalUsage: 0.00002 });
});

test("a stream and embeddings pass", async () => {
  const chunks = await all(chat(world.client, "acme/chat", { stream: true }));
  expect(chunks.map(({ choices }) => choices[0].delta.content ?? "").join("")).toBe("Hello there.");
  expect(chunks.at(-1).usage.cost).toBe(0.00002);

  const reply = await world.client.embeddings.generate({
    requestBody: { model: "acme/embed", input: ["a", "b"] },
  });
  expect(reply.data.map(({ embedding }) => embedding)).toEqual([
    [0.5, -1, 0],
    [0.5, -1, 1],
  ]);
});

test("tool calls pass, whole and streamed, from a provider that sends nulls", async () => {
  const call = { id: "call_1", type: "function", function: { name: "weather", arguments: "{}" } };
  const provider = await gateway.offer({
    reply: whole({ content: null, tool_calls: [call] }, usage(10, 5), "tool_calls"),
  });
  const tools = [{ type: "function", function: { name: "weather", parameters: { type: "object" } } }];
  expect((await chat(world.client, provider.model, { tools })).choices[0].message.toolCalls).toEqual([call]);

  const choices = [
    { index: 0, delta: { content: null, tool_calls: [{ index: 0, ...call }] }, finish_reason: null },
  ];
  provider.reply = stream(
    chunk({ choices, system_fingerprint: null, usage: null }),
    delta({}, "tool_calls"),
    chunk({ usage: usage(10, 5), system_fingerprint: null }),
    DONE,
  );
  const chunks = await all(chat(world.client, provider.model, { tools, stream: true }));
  expect(chunks.flatMap(({ choices }) => choices[0].delta.toolCalls ?? [])).toMatchObject([call]);
});

test("a key is created, used, listed, read, edited and deleted", async () => {
  const { apiKeys } = world.client;
  const expiresAt = new Date("2099-01-01T00:00:00Z");
  const settings = {
    name: "ci",
    limit: 2,
    limitReset: "weekly",
    includeByokInLimit: true,
    creatorUserId: "user-1",
    expiresAt,
  };
  const { key, data: created } = await apiKeys.create({
    requestBody: { ...settings, external: { user: "customer-7" }, workspaceId: "any" },
  });
  expect(created).toMatchObject({ ...settings, externalUser: "customer-7", workspaceId: world.account.id });

  await chat(sdk(key), "acme/chat");
  expect((await sdk(key).apiKeys.getCurrentKeyMetadata()).data).toMatchObject({
    usage: 0.00002,
    byokUsage: 0,
    limitRemaining: 1.99998,
    isProvisioningKey: false,
  });
  const { hash } = created;
  const edit = { limit: null, limitReset: null, disabled: true, includeByokInLimit: false, name: "old" };
  expect((await apiKeys.update({ hash, requestBody: edit })).data).toMatchObject(edit);
  expect((await apiKeys.get({ hash })).data).toMatchObject({ ...edit, externalUser: "customer-7" });
  expect((await apiKeys.list()).data.map(({ name }) => name)).toEqual(["Management key"]);
  expect((await apiKeys.list({ includeDisabled: true, offset: 1 })).data.map(({ name }) => name)).toEqual([
    "old",
  ]);
  expect(await apiKeys.delete({ hash })).toEqual({ deleted: true });
});

test("each error arrives as the SDK's own class for its status", async () => {
  const { client, account } = world;
  const [failing, limited] = [
    await gateway.offer({ reply: error(500) }),
    await gateway.offer({ reply: error(429) }),
  ];
  const external = { user: "a", apiKey: "k".repeat(32) };
  const [spent, reader] = [await account.newKey({ limit: 0 }), await account.newKey({ scope: "read" })];
  for (const [name, words, call] of [
    [
      "BadRequest",
      "external.api_key: cannot",
      () => client.apiKeys.create({ requestBody: { name: "a", external } }),
    ],
    ["Unauthorized", "not valid", () => sdk("sk-or-wrong").credits.getCredits()],
    ["PaymentRequired", "raise the key's limit", () => chat(sdk(spent.key), "acme/chat")],
    ["Forbidden", "scope", () => chat(sdk(reader.key), "acme/chat")],
    ["NotFound", "no model", () => chat(client, "acme/none", { stream: true })],
    ["NotFound", "no key", () => client.apiKeys.get({ hash: "none" })],
    ["TooManyRequests", "rate_limited", () => chat(client, limited.model)],
    ["BadGateway", "server_error", () => chat(client, failing.model)],
  ]) {
    await expect(call()).rejects.toMatchObject({
      name: `${name}ResponseError`,
      message: expect.stringContaining(words),
    });
  }
});

test("an error after the first content is a chunk that the SDK can read", async () => {
  const provider = await gateway.offer({
    reply: stream(ROLE, delta({ content: "Hel" }), data({ error: { message: "overloaded" } }), STOP),
  });
  const chunks = await all(chat(world.client, provider.model, { stream: true }));
  expect(chunks.find(({ error }) => error)).toMatchObject({
    error: { code: 502, metadata: { errorType: "provider_error" } },
    choices: [{ finishReason: "error" }],
  });
});
