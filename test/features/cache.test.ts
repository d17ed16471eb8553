// The response cache on its default store, and what does not depend on the store. test/redis has the other.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { objectStore } from "../support/cache-stores.ts";
import { asking, cacheSuite, EXACT, outcome, ownerOf } from "../support/cache-suite.ts";
import { CALLERS } from "../support/callers/index.ts";
import { eventually, PRICING, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { PROVIDER_KEY, says } from "../support/provider.ts";
import { answer, breakOff, error, ROLE, stream } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: { CACHE_TTL_S: "600" } });

// First, since the platform's alarms keep the true time, and later tests move the Worker's clock.
test("the object's own alarm deletes an entry on time, and then its tables", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  await account.chat(model, { cache: { mode: "exact", ttl: 1 } });
  await eventually(async () => expect(await objectStore(gateway).holdsAnything(account)).toBe(false));
  expect(probeOf(gateway).allObjects()).toContainEqual(expect.objectContaining({ binding: "CACHES" }));
});

const { fresh, world } = cacheSuite(gateway, objectStore(gateway));

describe("asking", () => {
  test("by header is the same as by body, and the reply says which ttl was used", async () => {
    const { chat } = await fresh();
    const byHeader = (ttl) => ({
      headers: { "x-waybill-cache": "Exact", ...(ttl && { "x-waybill-cache-ttl": ttl }) },
    });
    const replies = [
      await chat({}, byHeader()),
      await chat({}, byHeader("30")),
      await chat({ cache: { mode: "exact", ttl: 86_400 } }, byHeader("30")),
    ];
    const seen = replies.map((reply) => `${outcome(reply)} ${reply.headers.get("x-waybill-cache-ttl")}`);
    expect(seen).toEqual(["miss 600", "hit 30", "hit 600"]);
  });

  test("by header is not passed on, while a header that is makes another request", async () => {
    const { model, calls } = await gateway.offer({ dialect: "anthropic" });
    const ask = async (version) => {
      const headers = { "x-waybill-cache": "exact", "anthropic-beta": version };
      const body = { model, max_tokens: 10, ...asking("Hello") };
      return outcome(await world.account.request("POST", "/v1/messages", body, { headers }));
    };
    expect([await ask("one"), await ask("two"), await ask("one")]).toEqual(["miss", "miss", "hit"]);
    expect(Object.keys(calls[0].headers).join()).not.toContain("x-waybill");
  });

  test.each([
    [{ cache: true }, {}, "cache: expected object"],
    [{ cache: { mode: "fuzzy" } }, {}, 'cache.mode: expected one of "exact"|"semantic"'],
    [{ cache: { mode: "exact", ttl: 0 } }, {}, "cache.ttl: Too small"],
    [{ cache: { mode: "exact", tll: 5 } }, {}, "cache.tll: is not a known field"],
    [{}, { "x-waybill-cache": "yes" }, 'X-Waybill-Cache: expected "exact" or "semantic"'],
    [
      {},
      { "x-waybill-cache": "exact", "x-waybill-cache-ttl": "1h" },
      "X-Waybill-Cache-Ttl: expected a whole",
    ],
    [{}, { "x-waybill-cache-ttl": "60" }, "X-Waybill-Cache-Ttl: needs X-Waybill-Cache"],
  ])("with %j and %j is refused by name", async (fields, headers, message) => {
    const reply = await world.account.chat(world.provider.model, fields, { headers });
    expect([reply.status, reply.error.message]).toEqual([400, expect.stringContaining(message)]);
  });
});

describe("a hit", () => {
  test.each([false, true])(
    "(stream: %s) has a receipt over its own bytes, and a record with no cost",
    async (isStream) => {
      const { caller, chat } = await fresh();
      await chat({ ...EXACT, stream: isStream });
      const hit = await chat({ ...EXACT, stream: isStream });
      const { response_bytes, response_sha256 } = await gateway.claims(hit.receipt);
      const salt = Buffer.from(hit.headers.get("x-receipt-salt"), "hex");
      const covered = hit.bytes.subarray(0, response_bytes);
      expect(createHash("sha256").update(salt).update(covered).digest("hex")).toBe(response_sha256);
      expect(await caller.generation(hit.id)).toMatchObject({ cached: true, total_cost: 0, attempts: [] });
      const [row] = await gateway.db.sql("select provider_cost_pico from generations where id = $1", hit.id);
      expect(row.provider_cost_pico).toBe("0");
    },
  );

  test.each(["anthropic", "gemini", "responses"])(
    "gives each SDK the tool call of a provider of %s",
    async (dialect) => {
      const turn = { text: "Looking.", calls: [{ name: "look", input: { at: "sea" } }] };
      const provider = await gateway.offer({ dialect, reply: says(turn) });
      const tools = [{ name: "look", description: "Looks.", parameters: { type: "object", properties: {} } }];
      for (const { converse } of Object.values(CALLERS)) {
        const ask = () => {
          const conversation = converse(world.account, { model: provider.model, stream: true, tools });
          Object.assign(conversation.request, EXACT);
          return conversation.ask("Look at the sea.");
        };
        await ask();
        expect(await ask()).toMatchObject({ ...turn, costPico: "0" });
      }
      expect(provider.calls).toHaveLength(Object.keys(CALLERS).length);
    },
  );

  test("is served with no balance left", async () => {
    const [account, { model }] = [
      await gateway.account("0.00002"),
      await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0", request: "0.00002" } } }),
    ];
    await account.chat(model, EXACT);
    expect((await account.chat(model)).error.type).toBe("insufficient_credit");
    expect(outcome(await account.chat(model, EXACT))).toBe("hit");
  });

  test("is served while its provider is out of credit", async () => {
    const provider = await gateway.offer();
    const chat = (more) => world.account.chat(provider.model, more);
    await chat(EXACT);
    provider.reply = error(402, "Insufficient credits");
    await chat();
    expect(outcome(await chat(EXACT))).toBe("hit");
    await chat();
    expect(provider.calls).toHaveLength(2);
  });

  test("does not make a failing provider look well", async () => {
    const cheap = await gateway.offer();
    const { model } = await gateway.offer({
      model: cheap.model,
      spec: { pricing: { ...PRICING, request: "0.01" } },
    });
    const chat = (more) => world.account.chat(model, { provider: { sort: "price" }, ...more });
    await chat(EXACT);
    cheap.reply = error(500);
    await chat();
    expect(outcome(await chat(EXACT))).toBe("hit");
    expect([(await chat()).status, cheap.calls.length]).toEqual([200, 2]);
  });

  test("spends nothing on the account's own key, and ends with that key", async () => {
    const [account, { id, model }] = [await gateway.account(), await gateway.offer()];
    const own = await account.data("POST", "/api/v1/byok", { provider: id, key: PROVIDER_KEY });
    await account.chat(model, EXACT);
    const hit = await account.chat(model, EXACT);
    expect([outcome(hit), (await gateway.claims(hit.receipt)).byok]).toEqual(["hit", undefined]);
    expect((await account.data("GET", "/api/v1/key")).byok_usage).toBe(0.00002);
    await account.data("DELETE", `/api/v1/byok/${own.id}`);
    expect(outcome(await account.chat(model, EXACT))).toBe("miss");
  });

  test("needs its offer to be as it was, and still allowed by the request", async () => {
    const first = await gateway.offer({ options: { zdr: true } });
    const { id, model } = first;
    const chat = () => world.account.chat(model, { ...EXACT, provider: { zdr: true } });
    const put = (options, upstream_id = "upstream-name") =>
      gateway.admin.data("PUT", `/admin/providers/${id}`, {
        dialect: "openai",
        base_url: first.url,
        api_key: PROVIDER_KEY,
        models: [
          {
            id: model,
            upstream_id,
            context_length: 100_000,
            max_output_tokens: 1000,
            pricing: { prompt: "0", completion: "0" },
          },
        ],
        ...options,
      });
    await chat();
    await put({ zdr: true });
    expect(outcome(await chat())).toBe("hit");
    await put({ zdr: false });
    expect((await chat()).error.type).toBe("no_eligible_provider");
    await put({ zdr: true }, "newer");
    expect([outcome(await chat()), outcome(await chat())]).toEqual(["miss", "hit"]);
    await gateway.admin.data("DELETE", `/admin/providers/${id}`);
    expect((await chat()).error.type).toBe("model_not_found");
  });

  test("has only the reply of the attempt that served", async () => {
    const broken = await gateway.offer({ reply: stream(ROLE, "data: {", breakOff) });
    const sound = await gateway.offer({ model: broken.model, reply: answer("Second try.") });
    const request = { ...EXACT, stream: true, provider: { order: [broken.id, sound.id] } };
    await world.account.chat(broken.model, request);
    const hit = await world.account.chat(broken.model, request);
    expect([outcome(hit), hit.content, broken.calls.length]).toEqual(["hit", "Second try.", 1]);
    expect((await gateway.claims(hit.receipt)).provider).toBe(sound.id);
  });

  test("can be replayed under an Idempotency-Key, like the miss before it", async () => {
    const { provider, chat } = await fresh();
    const once = (key) => chat(EXACT, { headers: { "idempotency-key": key } });
    const [miss, missAgain, hit, hitAgain] = [
      await once("a"),
      await once("a"),
      await once("b"),
      await once("b"),
    ];
    expect([miss, missAgain, hit, hitAgain].map(outcome)).toEqual(["miss", "miss", "hit", "hit"]);
    expect([missAgain.receipt, hitAgain.receipt, provider.calls.length]).toEqual([
      miss.receipt,
      hit.receipt,
      1,
    ]);
  });
});

test("an object that fails is a miss", async () => {
  const { caller, outcomes } = await fresh();
  await outcomes(EXACT);
  await probeOf(gateway)
    .object("CACHES", ownerOf(caller))
    .sql("alter table entries rename column sealed to lost");
  gateway.logs.length = 0;
  expect(await outcomes(EXACT, { ...EXACT, ...asking("Other") })).toBe("miss miss");
  await eventually(() => expect(gateway.logs.join()).toContain('"event":"object_failed","object":"Cache"'));
});
