import { createHash, randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { chatLines, outcomeOf, submitInline } from "../support/batches.ts";
import { CALLERS, SPENDING } from "../support/callers/index.ts";
import { HELLO } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { error, json } from "../support/replies.ts";
import { COUNTING_WRAPPER, rotated, saying, shapedKey } from "../support/shaping.ts";

const gateway = useGateway({ wrapper: COUNTING_WRAPPER });
const providers = {};
beforeAll(async () => {
  for (const dialect of ["openai", "responses", "anthropic"])
    providers[dialect] = await gateway.offer({ dialect });
  providers.other = await gateway.offer();
});

const sent = (provider = providers.openai) => provider.calls.at(-1).body;
const putRoute = (account, slug, more) =>
  account.data("PUT", `/api/v1/routes/${slug}`, { models: [providers.openai.model], ...more });
const putPreset = (account, name, more) =>
  account.data("PUT", `/api/v1/presets/${name}`, { models: [providers.openai.model], ...more });

const SCHEMA = {
  type: "object",
  properties: { z: { type: "string" }, a: { type: "string" } },
  required: ["z", "a"],
  additionalProperties: false,
};
const FULL = {
  system: "Be brief.",
  temperature: 0.25,
  max_tokens: 77,
  tools: [{ type: "function", function: { name: "look", parameters: SCHEMA } }],
  response_format: { type: "json_schema", json_schema: { name: "out", schema: SCHEMA } },
};

describe("a preset", () => {
  const pairs = Object.keys(CALLERS).flatMap((caller) =>
    ["openai", "responses", "anthropic"].map((to) => [caller, to]),
  );
  test.each(pairs)("called through %s's SDK reaches a provider of %s whole", async (caller, to) => {
    const [account, provider] = [await gateway.account(), providers[to]];
    await putPreset(account, "Support", { ...FULL, models: [provider.model] });
    const talk = CALLERS[caller].converse(account, { model: "@preset/support", stream: true });
    // An empty list is the caller's own choice of no tools, and Anthropic's dialect requires a limit.
    delete talk.request.tools;
    if (caller === "anthropic") talk.request.max_tokens = 77;
    expect((await talk.ask("Hello")).text).toBe("Hello there.");
    const body = sent(provider);
    // The version of its API that Anthropic's SDK asks for has no temperature.
    expect(body.temperature).toBe(caller === "anthropic" && to === caller ? undefined : 0.25);
    expect(body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens).toBe(77);
    expect(JSON.stringify(body.system ?? body.instructions ?? body.input ?? body.messages[0])).toContain(
      "Be brief.",
    );
    for (const part of [body.tools, body.response_format ?? body.text ?? body.output_config])
      expect(JSON.stringify(part)).toContain(JSON.stringify(SCHEMA.properties));
  });

  test("gives way to the request's own fields, and the receipt covers the bytes that were sent", async () => {
    const account = await gateway.account();
    await putPreset(account, "p", { ...FULL, top_p: 0.5 });
    const messages = [{ role: "developer", content: "Mine." }, ...HELLO];
    const body = JSON.stringify(
      { model: "@preset/p", messages, temperature: 0, max_completion_tokens: 5 },
      null,
      3,
    );
    const reply = await account.request("POST", "/v1/chat/completions", body);
    expect(sent()).toMatchObject({ messages, temperature: 0, top_p: 0.5, max_completion_tokens: 5 });
    expect(sent().max_tokens).toBeUndefined();
    expect(reply.headers.get("x-waybill-saved")).toBe("@preset/p@1");
    const salt = Buffer.from(reply.headers.get("x-receipt-salt"), "hex");
    expect(await gateway.claims(reply.receipt)).toMatchObject({
      model: providers.openai.model,
      request_sha256: createHash("sha256").update(salt).update(body).digest("hex"),
    });
  });

  test("fills what Ollama's clients send empty when it is not set", async () => {
    const account = await gateway.account();
    await putPreset(account, "p", FULL);
    const asked = { model: "@preset/p", stream: false, format: "" };
    await account.request("POST", "/api/chat", { ...asked, messages: HELLO, tools: [] });
    expect(sent()).toMatchObject({ tools: FULL.tools, response_format: { type: "json_schema" } });
    await account.request("POST", "/api/generate", { ...asked, prompt: "Hello", system: "" });
    expect(sent().messages.map(({ content }) => content)).toEqual(["Be brief.", "Hello"]);
  });

  test.each([
    [
      "/v1/chat/completions",
      { messages: HELLO, tool_choice: { type: "function", function: { name: "look" } } },
    ],
    ["/v1/responses", { input: "Hello", tool_choice: { type: "function", name: "look" } }],
    ["/v1/messages", { messages: HELLO, max_tokens: 9, tool_choice: { type: "tool", name: "look" } }],
  ])("has tools among which a call to %s can choose", async (path, body) => {
    const account = await gateway.account();
    await putPreset(account, "p", { tools: FULL.tools });
    expect((await account.request("POST", path, { model: "@preset/p", ...body })).status).toBe(200);
    expect(sent().tool_choice).toEqual({ type: "function", function: { name: "look" } });
  });

  test("names what a dialect cannot carry, or refuses under require_parameters", async () => {
    const account = await gateway.account();
    await putPreset(account, "p", { seed: 7, response_format: { type: "json_object" } });
    const ask = (more) =>
      account.request("POST", "/v1/messages", {
        model: "@preset/p",
        max_tokens: 9,
        messages: HELLO,
        ...more,
      });
    expect((await ask()).headers.get("x-waybill-dropped")).toBe("seed, response_format");
    expect((await ask({ provider: { require_parameters: true } })).error.message).toContain(
      "seed, response_format",
    );
  });

  test("keeps a schema as deep as a request may be, digit for digit", async () => {
    const account = await gateway.account();
    const parameters = `${'{"not":'.repeat(59)}{"maximum":9223372036854775807}${"}".repeat(59)}`;
    const tools = `[{"type":"function","function":{"name":"f","parameters":${parameters}}}]`;
    await account.data(
      "PUT",
      "/api/v1/presets/p",
      `{"models":["${providers.openai.model}"],"tools":${tools}}`,
    );
    await account.chat("@preset/p");
    expect(providers.openai.calls.at(-1).raw).toContain(parameters);
  });

  test("counts toward the hold", async () => {
    const account = await gateway.account();
    await putPreset(account, "long", { system: "x".repeat(10_000), max_tokens: 1 });
    // 10,000 bytes at $1 a million are $0.01, and the request alone would fit.
    const key = await account.newKey({ limit: 0.005 });
    expect((await key.chat("@preset/long")).error.type).toBe("key_limit_exceeded");
    expect((await key.chat(providers.openai.model, { max_tokens: 1 })).status).toBe(200);
  });

  test("has versions that never change, and a rollback is one more", async () => {
    const account = await gateway.account();
    const path = "/api/v1/presets/p";
    const systemOf = async (model) => (await account.chat(model)).error?.type ?? sent().messages[0].content;
    const versions = [];
    for (const system of ["one", "two", "two"])
      versions.push((await putPreset(account, "p", { system })).version);
    expect(versions).toEqual([1, 2, 2]);
    expect([await systemOf("@preset/p"), await systemOf("@preset/p@1")]).toEqual(["two", "one"]);
    expect(await account.data("POST", `${path}/rollback`, { version: 1 })).toMatchObject({
      version: 3,
      restored_from: 1,
    });
    expect([await systemOf("@preset/p"), await systemOf("@preset/p@2")]).toEqual(["one", "two"]);

    expect((await account.request("DELETE", `${path}/versions/3`)).status).toBe(409);
    await account.data("DELETE", `${path}/versions/2`);
    expect((await account.data("GET", `${path}/versions`)).map(({ version }) => version)).toEqual([3, 1]);
    expect(await systemOf("@preset/p@2")).toBe("model_not_found");
    expect((await (await gateway.account()).chat("@preset/p")).error.type).toBe("model_not_found");
    await account.data("DELETE", path);
    expect(await systemOf("@preset/p@1")).toBe("model_not_found");
    const actions = (await account.data("GET", "/api/v1/audit")).map(({ action }) => action);
    expect(actions.filter((action) => action.startsWith("preset."))).toEqual(
      ["saved", "saved", "rolled_back", "version_deleted", "deleted"].map((verb) => `preset.${verb}`),
    );
  });

  test("saved by five at once gets five versions", async () => {
    const account = await gateway.account();
    const saved = await Promise.all([..."abcde"].map((system) => putPreset(account, "p", { system })));
    expect(saved.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4, 5]);
  });

  test("works in count_tokens, a batch and a schedule", async () => {
    const account = await gateway.account();
    const counter = await gateway.offer({ dialect: "anthropic", reply: json({ input_tokens: 42 }) });
    await putPreset(account, "count", { ...FULL, models: [counter.model] });
    const count = await account.data("POST", "/v1/messages/count_tokens", {
      model: "@preset/count",
      messages: HELLO,
    });
    expect([count.input_tokens, sent(counter).system, sent(counter).temperature]).toEqual([
      42,
      "Be brief.",
      undefined,
    ]);

    await putPreset(account, "p", { system: "In a batch." });
    const key = await shapedKey(account, { routing: { aliases: { mine: "@preset/p" } } });
    const batch = await outcomeOf(key, submitInline(key, chatLines("mine", 2)));
    expect([batch.request_counts.completed, sent().messages[0].content]).toEqual([2, "In a batch."]);
    await expect(submitInline(key, chatLines("@preset/none", 1))).rejects.toThrow(/Line 1.*has no preset/);

    const schedule = await addSchedule(account, "mine", { key_hash: key.hash });
    await putPreset(account, "p", { system: "On a schedule." });
    await runSchedule(account, schedule);
    expect([schedule.model, sent().messages[0].content]).toEqual(["mine", "On a schedule."]);
  });
});

describe("a route", () => {
  test("is taken by every route that calls a model, directly or by an alias", async () => {
    const account = await gateway.account();
    await putRoute(account, "r");
    const key = await shapedKey(account, { routing: { aliases: { fast: "@route/r" } } });
    for (const { path, body } of SPENDING.filter(({ stream }) => !stream)) {
      for (const model of ["@route/r", "fast:latest"]) {
        const before = providers.openai.calls.length;
        await key.request("POST", path, body(model));
        expect(providers.openai.calls.length - before, `${model} at ${path}`).toBe(1);
      }
    }
    expect(await key.data("POST", "/api/generate", { model: "fast" })).toMatchObject({ done_reason: "load" });
    expect((await account.chat("fast")).error.type).toBe("model_not_found");
    expect((await key.chat("constructor")).error.type).toBe("model_not_found");
  });

  test("falls back in order, and a key's allowed_models applies to what it resolves to", async () => {
    const [account, broken] = [await gateway.account(), await gateway.offer({ reply: error(500) })];
    const { openai, other } = providers;
    await putRoute(account, "r", { models: [broken.model, openai.model] });
    expect((await account.chat("@route/r")).json.model).toBe(openai.model);
    expect((await account.chat("@route/r", { models: [other.model] })).json.model).toBe(other.model);
    expect((await account.chat(other.model, { models: ["@route/r"] })).error.param).toBe("models");

    const routing = { aliases: { [other.model]: openai.model } };
    const narrow = await shapedKey(account, { routing }, { allowed_models: [other.model, broken.model] });
    for (const model of ["@route/r", other.model])
      expect((await narrow.chat(model)).error.type).toBe("model_not_allowed");
  });

  test("and a key's defaults give way to the request's preferences, layer by layer", async () => {
    const account = await gateway.account();
    const model = "test/three-ways";
    const [a, b, c] = [
      await gateway.offer({ model }),
      await gateway.offer({ model }),
      await gateway.offer({ model }),
    ];
    await putRoute(account, "r", { models: [model], provider: { only: [b.id], max_price: { prompt: 1.5 } } });
    const key = await shapedKey(account, { routing: { provider: { only: [a.id] } } });
    const replies = [
      await key.chat(model),
      await key.chat("@route/r"),
      await key.chat("@route/r", { provider: { only: [c.id] } }),
    ];
    expect(replies.map(({ json }) => json.provider)).toEqual([a.id, b.id, c.id]);
  });

  test.each([
    [{ lane: "attested" }, { lane: "public" }, "attestation"],
    [{ zdr: true }, { zdr: false }, "zdr"],
    [{ data_collection: "deny" }, { data_collection: "allow" }, "data_collection"],
    [{ disclosure: { retention: 0 } }, { disclosure: { retention: null } }, "retention"],
  ])("or a key with the floor %j is not lowered by %j", async (floor, provider, reason) => {
    const account = await gateway.account();
    await putRoute(account, "high", { provider: floor });
    await putRoute(account, "low", { provider });
    const key = await shapedKey(account, { routing: { provider: floor } });
    for (const reply of [
      await account.chat("@route/high", { provider }),
      await key.chat("@route/low", { provider }),
    ]) {
      expect(reply.error).toMatchObject({
        type: "no_eligible_provider",
        message: expect.stringContaining(reason),
      });
    }
  });

  test.each([
    ["routes/r", { models: ["nobody/knows"] }, "models[0]"],
    ["routes/r", { models: ["@route/r"] }, "models[0]"],
    ["routes/r", { system: "no" }, "system"],
    ["routes/r", { provider: { lane: "unlinkable" } }, "provider.lane"],
    ["presets/p", { temprature: 1 }, "temprature"],
    ["presets/a%20b", {}, "name"],
  ])("PUT %s with %j names the field", async (path, more, param) => {
    const account = await gateway.account();
    const reply = await account.request("PUT", `/api/v1/${path}`, {
      models: [providers.openai.model],
      ...more,
    });
    expect(reply.error).toMatchObject({ type: "invalid_request", param });
  });

  test("is listed a page at a time, and what is read can be saved again", async () => {
    const account = await gateway.account();
    const provider = { sort: "price", max_price: { prompt: "1.5" } };
    for (const slug of ["b", "a.1", "c"]) await putRoute(account, slug, { provider });
    const first = (await account.request("GET", "/api/v1/routes?limit=2")).json;
    const second = (await account.request("GET", `/api/v1/routes?limit=2&cursor=${first.next_cursor}`)).json;
    expect([...first.data, ...second.data].map(({ slug }) => slug)).toEqual(["a.1", "b", "c"]);
    expect([first.data[0].config.provider, second.next_cursor]).toEqual([provider, null]);
    expect(await putRoute(account, "a.1", first.data[0].config)).toEqual(first.data[0]);
  });
});

describe("a kept reply", () => {
  test.each(["exact", "semantic"])("is not served from the %s cache under other settings", async (mode) => {
    const account = await gateway.account();
    await putPreset(account, "p", { system: "one" });
    const key = await shapedKey(account);
    const ask = async () =>
      (
        await key.chat("@preset/p", { ...saying("What is the capital of France?"), cache: { mode } })
      ).headers.get("x-waybill-cache");
    const seen = [await ask(), await ask()];
    await putPreset(account, "p", { system: "two" });
    seen.push(await ask());
    await key.set("guardrails", { output: { secrets: "redact" } });
    seen.push(await ask());
    await putRoute(account, "unrelated");
    expect([...seen, await ask()]).toEqual(["miss", "hit", "miss", "miss", "hit"]);
  });

  test("is replayed only under the settings that made it, and is never charged twice", async () => {
    const account = await gateway.account();
    await putPreset(account, "p", { system: "one" });
    const key = await shapedKey(account);
    const retrying = (model) => {
      const headers = { "idempotency-key": randomUUID() };
      return () => key.chat(model, {}, { headers });
    };
    const [latest, pinned, plain] = ["@preset/p", "@preset/p@1", providers.openai.model].map(retrying);
    const first = await latest();
    await Promise.all([pinned(), plain()]);
    const calls = providers.openai.calls.length;
    await putPreset(account, "p", { system: "two" });
    expect(await latest()).toMatchObject({
      status: 410,
      receipt: first.receipt,
      error: { type: "reply_not_kept" },
    });
    expect([(await pinned()).status, (await plain()).status]).toEqual([200, 200]);
    await key.set("guardrails", { output: { personal_data: "redact" } });
    expect([(await pinned()).status, (await plain()).status]).toEqual([410, 410]);
    expect(providers.openai.calls.length).toBe(calls);
  });
});

describe("what it costs", () => {
  async function measured(call) {
    await call(false);
    // This ships every journal, so that no earlier account's audit entries are counted below.
    await gateway.expectReconciled();
    const trips = () => fetch(`${gateway.url}/trips`).then((response) => response.json());
    const [tripsBefore, queriesBefore] = [await trips(), gateway.db.queries.length];
    for (let round = 0; round < 40; round++) expect((await call(round % 2 === 0)).receipt).toBeTruthy();
    // All that may come is the journal's shipments, and one round of the background refresh.
    const queries = gateway.db.queries
      .slice(queriesBefore)
      .filter((query) => !/^(update "accounts"|insert into "(api_keys|ledger|generations)")/.test(query));
    expect(queries.length).toBeLessThanOrEqual(8);
    expect(
      queries.filter(
        (query) => /preset_versions|key_shaping|saved_routes|project/.test(query) && /^select/.test(query),
      ),
    ).toEqual([]);
    return ((await trips()) - tripsBefore) / 40;
  }

  test("a warm call that uses a preset, a project and guardrails makes two object calls and no Postgres query", async () => {
    const account = await gateway.account();
    await putPreset(account, "p", { system: "Be brief." });
    await account.data("PUT", "/api/v1/projects/shop/budget", { budget_usd: "1" });
    const both = { personal_data: "redact", secrets: "block" };
    const key = await rotated(
      account,
      await shapedKey(account, { guardrails: { input: both, output: both } }),
    );
    const init = { headers: { "x-waybill-project": "shop" } };
    expect(
      await measured((stream) => key.chat("@preset/p", { ...saying("ada@example.org"), stream }, init)),
    ).toBe(2);
    expect(sent().messages.map(({ content }) => content)).toEqual(["Be brief.", "[redacted]"]);
    // 41 calls of 10 tokens in and 5 out.
    expect((await account.data("GET", "/api/v1/projects/shop/budget")).spent_pico).toBe("820000000");
  });

  test("an account's settings have a bound, and making room lifts it", async () => {
    const account = await gateway.account();
    const save = (serial) => {
      const tools = [
        { type: "function", function: { name: `t${serial}`, description: "語".repeat(95_000) } },
      ];
      return account.request("PUT", "/api/v1/presets/big", { models: [providers.openai.model], tools });
    };
    // Each is 285,000 bytes, and a third more once sealed.
    const statuses = [];
    for (let serial = 0; serial < 6; serial++) statuses.push((await save(serial)).status);
    expect(statuses).toEqual([200, 200, 200, 200, 200, 409]);
    await account.data("DELETE", "/api/v1/presets/big/versions/1");
    expect((await save(6)).json.data.version).toBe(6);
    await account.data("DELETE", "/api/v1/presets/big");
  });
});
