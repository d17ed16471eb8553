// Customers' own provider keys: managing them, routing to them, and paying for calls on them.
import { OpenRouter } from "@openrouter/sdk";
import { describe, expect, test } from "vitest";
import { SPENDING } from "../support/callers/index.ts";
import { HELLO } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY as SHARED } from "../support/provider.ts";
import { answer, error } from "../support/replies.ts";

const gateway = useGateway();

const OWN = "own-key-0123456789-wxyz";
const [SECOND, THIRD, FOURTH] = ["second-key", "third-key", "fourth-key"];
const KEYS = [SHARED, OWN, SECOND, THIRD, FOURTH];

const offer = (more = {}) => gateway.offer({ keys: KEYS, ...more });
const bring = (account, provider, fields = {}) =>
  account.data("POST", "/api/v1/byok", { provider: provider.id, key: OWN, ...fields });
/** The keys that the provider has been sent since this was last asked. */
const keysSeen = (provider) => provider.calls.splice(0).map(({ key }) => key);
const failsFor =
  (failing, status) =>
  (response, body, { key }) =>
    (key === failing ? error(status, `Trouble with ${key}`) : answer())(response, body);

async function withKey({ credit, fields, ...standIn } = {}) {
  const [provider, account] = [await offer(standIn), await gateway.account(credit)];
  return { provider, account, model: provider.model, own: await bring(account, provider, fields) };
}

describe("OpenRouter's SDK", () => {
  const sdkOf = ({ key }) =>
    new OpenRouter({ apiKey: key, serverURL: `${gateway.url}/api/v1`, retryConfig: { strategy: "none" } });

  test("creates, lists, reads, edits and deletes a key, and each change holds from the next call", async () => {
    const [provider, account] = [await offer(), await gateway.account()];
    const { byok } = sdkOf(account);
    const nextCall = async () => (await account.chat(provider.model)) && keysSeen(provider);
    expect(await nextCall()).toEqual([SHARED]);

    const createBYOKKeyRequest = { provider: provider.id, key: ` ${OWN}\r\n`, name: "prod" };
    const { data } = await byok.create({ createBYOKKeyRequest });
    const { id } = data;
    expect(data).toMatchObject({ provider: provider.id, label: "...wxyz", name: "prod", sortOrder: 0 });
    expect((await byok.get({ id })).data).toEqual(data);
    expect((await byok.list({ provider: provider.id })).result).toEqual({ data: [data], totalCount: 1 });
    expect((await byok.list({ provider: "openai" })).result.totalCount).toBe(0);
    expect(await nextCall()).toEqual([OWN]);

    const edit = (updateBYOKKeyRequest) => byok.update({ id, updateBYOKKeyRequest });
    expect((await edit({ key: SECOND })).data.label).toBe("...");
    expect(await nextCall()).toEqual([SECOND]);
    await edit({ disabled: true, isRequired: true });
    expect(await nextCall()).toEqual([SHARED]);
    await edit({ disabled: false });
    await edit({ disabled: false });
    expect(await nextCall()).toEqual([SECOND]);
    expect(await byok.delete({ id })).toEqual({ deleted: true });
    expect(await nextCall()).toEqual([SHARED]);

    const entries = (await account.data("GET", "/api/v1/audit")).filter(({ subject }) => subject === id);
    expect(entries.map(({ action, details }) => [action, details.changed])).toEqual([
      ["byok.created", undefined],
      ["byok.edited", ["key"]],
      ["byok.edited", ["disabled", "is_required"]],
      ["byok.edited", ["disabled"]],
      ["byok.deleted", undefined],
    ]);
  });

  test("finds the margin as the cost, and the provider's price beside it", async () => {
    const { account, model } = await withKey({ options: { margin_bps: 500 } });
    const sdk = sdkOf(account);
    // 10 tokens at $0.000001 and 5 at $0.000002, and 5% of that.
    const { id, usage } = await sdk.chat.send({ chatRequest: { model, messages: HELLO } });
    expect(usage).toMatchObject({
      cost: 0.000001,
      isByok: true,
      costDetails: {
        upstreamInferenceCost: 0.00002,
        upstreamInferencePromptCost: 0.00001,
        upstreamInferenceCompletionsCost: 0.00001,
      },
    });
    expect((await sdk.generations.getGeneration({ id })).data).toMatchObject({
      isByok: true,
      totalCost: 0.000001,
      upstreamInferenceCost: 0.00002,
    });
    const key = (await sdk.apiKeys.getCurrentKeyMetadata()).data;
    expect(key).toMatchObject({ usage: 0.000001, byokUsage: 0.00002, byokUsageDaily: 0.00002 });

    const response = await sdk.responses.send({ responsesRequest: { model, input: "Hello" } });
    expect(response.usage).toMatchObject({
      isByok: true,
      costDetails: { upstreamInferenceInputCost: 0.00001 },
    });
    const vectors = await sdk.embeddings.generate({ requestBody: { model, input: "Hello" } });
    expect(vectors.usage.cost).toBe(0.0000005);
  });
});

describe("a call", () => {
  test("through any route is served on the key from an empty balance, and its receipt says so", async () => {
    const spec = { pricing: { prompt: "0", completion: "0", request: "0.01" } };
    const { provider, account, model } = await withKey({ credit: "0", spec });
    for (const { path, body } of SPENDING) {
      const { receipt } = await account.request("POST", path, body(model));
      const claims = await gateway.claims(receipt);
      expect(claims).toMatchObject({ byok: true, cost_pico: "0", upstream_pico: "10000000000" });
      expect(keysSeen(provider)).toEqual([OWN]);
    }
  });

  test.each(["anthropic", "gemini", "responses"])(
    "to a provider of dialect %s takes the key",
    async (dialect) => {
      const { provider, account, model } = await withKey({ dialect });
      expect((await account.chat(model, { stream: true })).usage).toMatchObject({ is_byok: true, cost: 0 });
      expect(keysSeen(provider)).toEqual([OWN]);
    },
  );

  test("to count tokens takes it too", async () => {
    const { provider, account, model } = await withKey({ dialect: "anthropic" });
    await account.data("POST", "/v1/messages/count_tokens", { model, messages: HELLO });
    expect(keysSeen(provider)).toEqual([OWN]);
  });

  test("falls back to the shared key at the full price, which was held", async () => {
    const { provider, account, model, own } = await withKey({ reply: failsFor(OWN, 429) });
    const { id, usage, receipt } = await account.chat(model);
    expect(keysSeen(provider)).toEqual([OWN, SHARED]);
    expect([usage.cost_pico, usage.is_byok]).toEqual(["20000000", undefined]);
    expect((await gateway.claims(receipt)).byok).toBeUndefined();
    expect(await account.generation(id)).toMatchObject({
      is_byok: false,
      upstream_inference_cost: null,
      attempts: [{ byok: own.id, code: "rate_limited" }, { code: "ok" }],
    });
  });

  test("that cannot afford the shared key does not try it, and is told so", async () => {
    const { provider, account, model, own } = await withKey({ credit: "0.002", reply: failsFor(OWN, 429) });
    const { status, error } = await account.chat(model);
    expect([status, keysSeen(provider)]).toEqual([429, [OWN]]);
    expect(error.message).toMatch(
      new RegExp(`your own key ${own.id}: rate_limited.*Only your own keys were`),
    );
    expect((await account.chat(model, { max_tokens: 990 })).status).toBe(200);
  });

  test("that cannot afford even the margin is told the max_tokens with which it could", async () => {
    const { account, model } = await withKey({ credit: "0.0001", options: { margin_bps: 1000 } });
    const { error } = await account.chat(model);
    expect(error.metadata).toMatchObject({ required_usd: "0.000202", max_tokens: 490 });
    expect((await account.chat(model, { max_tokens: 490 })).usage.cost_pico).toBe("2000000");
  });

  test("is not given a later model just because only that one is on the key", async () => {
    const [{ account, model }, first] = [await withKey({ credit: "0" }), await offer()];
    expect((await account.chat(first.model, { models: [model] })).error.type).toBe("insufficient_credit");
  });
});

describe("the order", () => {
  test("is own keys as they were added, the shared one, then the last resort, with an attempt kept for each", async () => {
    const { provider, account, model } = await withKey({ reply: error(500), fields: { is_fallback: true } });
    for (const key of [SECOND, THIRD, FOURTH]) await bring(account, provider, { key });
    await account.chat(model);
    expect(keysSeen(provider)).toEqual([SECOND, THIRD, SHARED, OWN]);
    // Those that have just failed go behind the one that has not.
    await account.chat(model);
    expect(keysSeen(provider)).toEqual([FOURTH, SECOND, SHARED, OWN]);
  });

  test("puts the key before a cheaper provider, unless the caller's own order says otherwise", async () => {
    const { provider, account, model } = await withKey();
    const free = await offer({ model, spec: { pricing: { prompt: "0", completion: "0" } } });
    expect((await account.chat(`${model}:floor`)).json.provider).toBe(provider.id);
    expect((await account.chat(model, { provider: { order: [free.id] } })).json.provider).toBe(free.id);
  });
});

describe("a key's options", () => {
  test("is_required bars its provider's shared key, and no other provider's", async () => {
    const { provider, account, model, own } = await withKey({
      reply: failsFor(OWN, 401),
      fields: { is_required: true },
    });
    const { status, error, text } = await account.chat(model);
    expect([status, error.type, keysSeen(provider)]).toEqual([424, "own_key_refused", [OWN]]);
    expect(error.message).toContain(`with your own key ${own.id}: unauthorized`);
    expect(text).not.toContain(OWN);
    const other = await offer({ model });
    expect((await account.chat(model)).json.provider).toBe(other.id);
  });

  test("allowed_models leaves other models to the shared key, unless is_byok_only", async () => {
    const fields = { allowed_models: ["other/*"], is_required: true };
    const { provider, account, model, own } = await withKey({ fields });
    await account.chat(model);
    expect(keysSeen(provider)).toEqual([SHARED]);
    await account.data("PATCH", `/api/v1/byok/${own.id}`, { is_byok_only: true });
    expect((await account.chat(model)).error.message).toContain(`your own key ${own.id} forbids`);
    await account.data("PATCH", `/api/v1/byok/${own.id}`, { allowed_models: ["test/*"] });
    await account.chat(model);
    expect(keysSeen(provider)).toEqual([OWN]);
  });

  test("allowed_api_key_hashes leaves other API keys, like other accounts, to the shared key", async () => {
    const [provider, account] = [await offer(), await gateway.account()];
    const chosen = await account.newKey();
    await bring(account, provider, { allowed_api_key_hashes: [chosen.hash] });
    for (const caller of [chosen, account, await gateway.account()]) await caller.chat(provider.model);
    expect(keysSeen(provider)).toEqual([OWN, SHARED, SHARED]);
  });

  test("only declared_zdr lets a zdr call use it, whatever the operator has agreed", async () => {
    const { provider, account, model, own } = await withKey({ options: { zdr: true } });
    await account.chat(model, { provider: { zdr: true } });
    await account.data("PATCH", `/api/v1/byok/${own.id}`, { declared_zdr: true });
    await account.chat(model, { provider: { zdr: true } });
    expect(keysSeen(provider)).toEqual([SHARED, OWN]);
  });
});

describe("health", () => {
  test.each([401, 402, 429])("is not touched by %i on two customers' keys", async (status) => {
    const { provider, account, model } = await withKey({ reply: failsFor(OWN, status), credit: "0" });
    await offer({ model, spec: { pricing: { prompt: "0.00001", completion: "0.00001" } } });
    const second = await gateway.account("0");
    await bring(second, provider);
    for (const customer of [account, second]) await customer.chat(model);
    expect(keysSeen(provider)).toEqual([OWN, OWN]);
    expect((await (await gateway.account()).chat(`${model}:floor`)).json.provider).toBe(provider.id);
  });

  test("of the operator's empty account does not keep a customer's key out, nor is it restored by it", async () => {
    const provider = await offer({ reply: failsFor(SHARED, 402) });
    const [stranger, customer] = [await gateway.account(), await gateway.account()];
    await stranger.chat(provider.model);
    // This isolate has not yet seen the key, and without it can make no plan.
    await bring(customer, provider);
    expect((await customer.chat(provider.model)).status).toBe(200);
    expect((await stranger.chat(provider.model)).error.message).toContain("no credit left");
    expect(keysSeen(provider)).toEqual([SHARED, OWN]);
  });
});

describe("the operator", () => {
  test("can have a provider with no key of its own, for customers who bring one", async () => {
    const { provider, account, model } = await withKey({ options: { api_key: "", byok: true } });
    expect((await (await gateway.account()).chat(model)).error.message).toContain("takes only your own key");
    await account.chat(model);
    expect(keysSeen(provider)).toEqual([OWN]);
  });

  test("who moves a provider to another host does not send the key there until it is given again", async () => {
    const { provider, account, model, own } = await withKey();
    const moved = await offer({ id: provider.id, model });
    await account.chat(model);
    expect((await account.data("GET", `/api/v1/byok/${own.id}`)).usable).toBe(false);
    expect((await account.data("PATCH", `/api/v1/byok/${own.id}`, { key: OWN })).usable).toBe(true);
    await account.chat(model);
    expect(keysSeen(moved)).toEqual([SHARED, OWN]);
  });
});

test("bad input is refused by name, is not echoed, and saves nothing", async () => {
  const [provider, closed] = [await offer(), await offer({ options: { byok: false } })];
  const account = await gateway.account();
  for (const [fields, param] of [
    [{ provider: closed.id }, "provider"],
    [{ provider: OWN }, "provider"],
    [{ base_url: "https://elsewhere.example" }, "base_url"],
    [{ key: `Bearer ${OWN}` }, "key"],
    [{ key: `${OWN}\nx-more: 1` }, "key"],
    [{ key: "k".repeat(4097) }, "key"],
    [{ is_fallback: true, is_byok_only: true }, "is_fallback"],
    [{ allowed_api_key_hashes: ["0".repeat(64)] }, "allowed_api_key_hashes[0]"],
    [{ allowed_user_ids: ["someone"] }, "allowed_user_ids"],
  ]) {
    const reply = await account.request("POST", "/api/v1/byok", {
      provider: provider.id,
      key: OWN,
      ...fields,
    });
    expect([reply.status, reply.error.param, reply.text.includes(OWN)]).toEqual([400, param, false]);
  }
  expect(await account.data("GET", "/api/v1/byok")).toEqual([]);
});

test("8 racing additions to 45 keys make 50, each with its own place and one audit entry", async () => {
  const [provider, account] = [await offer(), await gateway.account()];
  const add = () => account.request("POST", "/api/v1/byok", { provider: provider.id, key: OWN });
  for (let count = 0; count < 45; count++) await add();
  const replies = await Promise.all(Array.from({ length: 8 }, add));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 201, 201, 201, 409, 409, 409]);
  const keys = await account.data("GET", "/api/v1/byok");
  expect(keys.map(({ sort_order }) => sort_order)).toEqual([...Array(50).keys()]);
  const entries = await account.data("GET", "/api/v1/audit");
  expect(entries.filter(({ action }) => action === "byok.created")).toHaveLength(50);
});
