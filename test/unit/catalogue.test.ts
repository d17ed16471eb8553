import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { providersFromEnvironment } from "../../cli/local/environment-providers.ts";
import { buildCatalogue, resolveModel } from "../../core/catalogue/catalogue.ts";
import { offersFromListing } from "../../core/catalogue/listing.ts";
import { perToken } from "../../core/catalogue/listing-formats.ts";
import { effectiveSpec, stillListed, withListed, withoutImported } from "../../core/catalogue/offers.ts";
import { PRESETS } from "../../core/catalogue/presets.ts";
import { readPriceFile } from "../../core/catalogue/price-file.ts";
import { withImported } from "../../core/catalogue/price-import.ts";
import { PRICE_TABLES } from "../../core/catalogue/price-tables.ts";
import { OfferSpec } from "../../core/catalogue/provider.ts";
import { ProviderSpec } from "../../core/catalogue/provider-spec.ts";
import { providerHeaders } from "../../core/dialects/providers.ts";
import { WaybillError } from "../../core/errors.ts";
import { firstFault } from "../../core/json/validate.ts";
import { parseUsd } from "../../core/money/pico.ts";
import { forAll } from "../support/random.ts";

const NOW = Date.UTC(2026, 11, 1);

function expanded(preset, more = {}) {
  const needs = PRESETS[preset].base_url.match(/\{(\w+)\}/)?.[1];
  return ProviderSpec.parse({ preset, ...(needs && { [needs]: "mine-1" }), ...more });
}

const offersOf = (preset, listing, now = NOW) =>
  Object.fromEntries(
    offersFromListing(listing, expanded(preset).discover, now).map((offer) => [offer.id, offer]),
  );

describe("a preset", () => {
  test.each(Object.keys(PRESETS))(
    "%s is a whole provider, which reads back as itself and is in the manual",
    (name) => {
      const spec = expanded(name);
      expect(spec.base_url).toMatch(/^(https:\/\/[a-z][\w.-]+|http:\/\/127\.0\.0\.1:\d+)\/[\w/]+$/);
      expect(ProviderSpec.parse(JSON.parse(JSON.stringify(spec)))).toEqual(spec);
      const manual = readFileSync(new URL("../../docs/presets.md", import.meta.url), "utf8");
      expect(manual.split("\n").find((line) => line.startsWith(`| \`${name}\` `))).toContain(
        PRESETS[name].source,
      );
    },
  );

  test.each([
    ["groq", "https://api.groq.com/openai/v1", { authorization: "Bearer k" }],
    ["azure", "https://mine-1.openai.azure.com/openai/v1", { "api-key": "k" }],
    ["bedrock", "https://bedrock-mantle.mine-1.api.aws/v1", { authorization: "Bearer k" }],
    ["gemini", "https://generativelanguage.googleapis.com/v1beta", { "x-goog-api-key": "k" }],
  ])("%s is at %s, with the headers %j", (name, address, headers) => {
    const spec = expanded(name);
    expect([spec.base_url, providerHeaders({ ...spec, apiKey: "k" })]).toEqual([address, headers]);
  });

  test("gives way to each field beside it, quirk by quirk", () => {
    const given = {
      base_url: "http://127.0.0.1:1/v1",
      name: "Mine",
      quirks: { stream_options: true },
      discover: { prefix: "g/" },
    };
    expect(expanded("groq", given)).toMatchObject({
      ...given,
      quirks: { stream_options: true, reasoning_replay: "reasoning" },
      discover: { prices: "groq", prefix: "g/" },
    });
    expect(ProviderSpec.parse(expanded("groq", { discover: false })).discover).toBe(false);
  });

  test("and a dialect can be named in any letter case", () => {
    expect(ProviderSpec.parse({ preset: "Groq", dialect: "OpenAI" })).toEqual(expanded("groq"));
  });

  test.each([
    [{ preset: "grok" }, "preset", '"groq"'],
    [{ preset: "constructor" }, "preset", '"groq"'],
    [{ preset: "azure" }, "resource", "is required"],
    [{ preset: "azure", resource: "other.example/" }, "resource", "letters, digits and dashes"],
    [{ preset: "bedrock", resource: "a", region: "b" }, "resource", "only for a preset that needs"],
    [{ preset: "groq", quirks: "none" }, "quirks", "expected object"],
    [{ preset: "groq", discover: { prices: "guess" } }, "discover.prices", '"listing"'],
    [{ preset: "together", discover: { listing: false } }, "discover.listing", "built-in table"],
    [{ dialect: "openai" }, "base_url", "is required"],
  ])("in %j is refused, naming %s", (given, field, words) => {
    expect(firstFault(ProviderSpec.safeParse(given).error)).toEqual({
      field,
      reason: expect.stringContaining(words),
    });
  });

  test("is made from each maker's variables, unless the key is Waybill's own", () => {
    const variables = {
      ANTHROPIC_API_KEY: "a",
      ANTHROPIC_BASE_URL: "http://127.0.0.1:1/",
      GEMINI_API_KEY: "g",
      OPENAI_API_KEY: "sk-wb-v1-0",
    };
    expect(providersFromEnvironment(variables)).toEqual({
      anthropic: { preset: "anthropic", api_key: "a", base_url: "http://127.0.0.1:1/v1" },
      gemini: { preset: "gemini", api_key: "g" },
    });
  });

  test("a base URL without its scheme is refused by the variable's name", () => {
    const variables = { OPENAI_API_KEY: "k", OPENAI_BASE_URL: "localhost:8000/v1" };
    expect(() => providersFromEnvironment(variables)).toThrow("OPENAI_BASE_URL must start with http://");
  });
});

describe("a built-in table", () => {
  test.each(Object.entries(PRICE_TABLES))(
    "%s offers every name that it has, at a price",
    (prices, { rows }) => {
      const names = rows.flatMap(([id, , , , more]) => [id, ...(more?.aliases ?? [])]);
      const offers = offersFromListing(null, { prices }, NOW);
      expect(offers.filter(({ pricing }) => pricing).map(({ id }) => id)).toEqual(names);
    },
  );

  test("gives prices a token, with their long-context tier, and none for another name", () => {
    const offers = offersOf("openai", [
      { id: "gpt-5.4" },
      { id: "gpt-4o-2024-05-13" },
      { id: "constructor" },
    ]);
    const long = { prompt: "0.000005", input_cache_read: "0.0000005", completion: "0.0000225" };
    expect(Object.values(offers).map(({ pricing }) => pricing)).toEqual([
      {
        prompt: "0.0000025",
        input_cache_read: "0.00000025",
        completion: "0.000015",
        overrides: [{ min_prompt_tokens: 272_000, ...long }],
      },
      undefined,
      undefined,
    ]);
  });

  test("serves a listed snapshot under its alias too, within the listing's own limits", () => {
    const listed = {
      id: "claude-haiku-4-5-20251001",
      context_length: 0,
      top_provider: { max_completion_tokens: 9 },
    };
    const offers = offersOf("anthropic", [listed]);
    expect(Object.keys(offers)).toEqual([
      "anthropic/claude-haiku-4-5",
      "anthropic/claude-haiku-4-5-20251001",
    ]);
    expect(offers["anthropic/claude-haiku-4-5"]).toMatchObject({
      upstream_id: "claude-haiku-4-5",
      context_length: 200_000,
      max_output_tokens: 9,
      pricing: { input_cache_write: "0.00000125", input_cache_write_1h: "0.000002" },
    });
  });

  test("changes an announced price on its day", () => {
    const promptAt = (now) =>
      offersOf("gemini", [{ id: "gemini-3.8-flash" }], now)["google/gemini-3.8-flash"].pricing.prompt;
    expect([promptAt(Date.UTC(2027, 0) - 1), promptAt(Date.UTC(2027, 0))]).toEqual([
      "0.00000075",
      "0.0000015",
    ]);
  });
});

describe("a listing with prices of its own", () => {
  const priced = { prompt: "0.00000088", completion: "0.000002" };
  test.each([
    [
      "together",
      [
        { id: "a", type: "chat", pricing: { input: 0.8800000000000001, output: 2, cached_input: 0 } },
        { id: "dedicated", type: "chat", pricing: { input: 0, output: 0 } },
        { id: "draws", type: "image", pricing: { input: 1, output: 1 } },
      ],
      { a: priced, dedicated: undefined },
    ],
    [
      "deepinfra",
      [
        {
          id: "a",
          metadata: { tags: ["vision", "chat"], pricing: { input_tokens: 0.88, output_tokens: 2 } },
        },
        { id: "e", metadata: { tags: ["embed"], pricing: { input_tokens: 0.01 } } },
        { id: "bare", metadata: null },
      ],
      { a: priced, e: { prompt: "0.00000001", completion: "0" } },
    ],
    [
      "sambanova",
      [
        { id: "a", pricing: { prompt: 8.8e-7, completion: "0.00000200" } },
        { id: "listens", pricing: { prompt: 0, completion: 0, duration_per_hour: 0.1 } },
      ],
      { a: priced, listens: undefined },
    ],
    [
      "jina",
      [
        {
          id: "jina-ai/jina-reranker-v3",
          output_modalities: ["text"],
          pricing: { prompt: "0.00000005", image: 0 },
        },
        { id: "jina-ai/jina-vlm", output_modalities: ["text"], pricing: priced },
      ],
      { "jina/jina-reranker-v3": { prompt: "0.00000005", completion: "0" } },
    ],
    [
      "vercel",
      [
        {
          id: "a",
          type: "language",
          pricing: {
            output: "0.000002",
            input_tiers: [
              { cost: "0.00000088", min: 0, max: 200_001 },
              { cost: "0.000004", min: 200_001 },
            ],
          },
        },
      ],
      { a: { ...priced, overrides: [{ min_prompt_tokens: 200_000, prompt: "0.000004" }] } },
    ],
    [
      "openrouter",
      [
        { id: "numbers", pricing: { prompt: 1, completion: 2 } },
        { id: "half", pricing: { ...priced, input_cache_write: "?" } },
      ],
      { numbers: undefined, half: undefined },
    ],
  ])("is read as %s writes it", (preset, listing, expected) => {
    const prices = Object.entries(offersOf(preset, listing)).map(([id, { pricing }]) => [id, pricing]);
    expect(Object.fromEntries(prices)).toStrictEqual(expected);
  });

  test("turns a price a million into exactly a millionth of it", () => {
    forAll([fc.integer({ min: 0, max: 999_999_999 })], (micros) => {
      expect(parseUsd(perToken(micros / 1e6))).toBe(BigInt(micros));
    });
  });
});

describe("a price file", () => {
  const modelsDev = (models) => ({ acme: { id: "acme", models }, other: { models: {} } });
  const cost = { input: 3, output: 15 };
  const PRICED = { prompt: "0.000003", completion: "0.000015" };

  test("from models.dev gives tiers, limits and kinds, and names what it skips", () => {
    const tier = { input: 6, output: 22.5 };
    const { offers, skipped } = readPriceFile(
      modelsDev({
        big: {
          cost: {
            ...cost,
            cache_write: 0,
            input_audio: 9,
            tiers: [{ tier: { size: 272_000 }, ...tier }],
            context_over_200k: tier,
          },
          limit: { context: 400_000, output: 8000 },
          modalities: { input: ["text", "audio", "pdf"], output: ["text"] },
        },
        old: { cost: { ...cost, context_over_200k: tier } },
        "text-embed": { cost: { input: 0.02, output: 0 }, limit: { context: 8191, output: 1536 } },
        draws: { cost, modalities: { output: ["image"] } },
        comma: { cost: { ...cost, cache_read: "0,3" } },
        "no price": {},
      }),
      "acme",
    );
    const long = { prompt: "0.000006", completion: "0.0000225" };
    expect(offers.map(({ upstream_id: _, ...offer }) => offer)).toEqual([
      {
        id: "big",
        context_length: 400_000,
        max_output_tokens: 8000,
        input_modalities: ["text", "file"],
        pricing: { ...PRICED, overrides: [{ min_prompt_tokens: 272_000, ...long }] },
      },
      { id: "old", pricing: { ...PRICED, overrides: [{ min_prompt_tokens: 200_000, ...long }] } },
      {
        id: "text-embed",
        context_length: 8191,
        operations: ["embedding"],
        pricing: { prompt: "0.00000002", completion: "0" },
      },
    ]);
    expect(skipped.map(({ model }) => model)).toEqual(["draws", "comma", "no price"]);
  });

  test("that prices a model twice, differently, prices it not at all", () => {
    const data = [
      { id: "a", pricing: PRICED },
      { id: "a", pricing: { ...PRICED, prompt: "1" } },
    ];
    expect(readPriceFile({ data }, "")).toEqual({
      offers: [],
      skipped: [{ model: "a", reason: expect.stringContaining("twice") }],
    });
  });

  test("of any shape gives valid offers, or an error of ours", () => {
    const key = fc.constantFrom(
      "data",
      "models",
      "acme",
      "id",
      "cost",
      "pricing",
      "input",
      "output",
      "tiers",
      "limit",
    );
    const { json } = fc.letrec((tie) => ({
      json: fc.oneof(
        { maxDepth: 5 },
        fc.constantFrom(null, 0, -1, 1.5, 1e40, "1", "", "a\u0000", true, cost, PRICED),
        fc.array(tie("json"), { maxLength: 3 }),
        fc.dictionary(key, tie("json"), { maxKeys: 4 }),
      ),
    }));
    const files = json.chain((value) =>
      fc.constantFrom(value, { data: [value] }, modelsDev({ a: { cost, ...Object(value) } })),
    );
    forAll([files], (file) => {
      try {
        const { offers } = withImported(new Map(), readPriceFile(file, "acme").offers, {
          add: true,
          prefix: "",
        });
        for (const offer of offers.values())
          expect(OfferSpec.parse(effectiveSpec(offer)).pricing).toBeDefined();
      } catch (error) {
        expect(error).toBeInstanceOf(WaybillError);
      }
    });
  });

  test("that agrees with a richer price leaves it, and one that differs replaces it", () => {
    const listed = withListed(
      new Map(),
      Object.values(offersOf("anthropic", [{ id: "claude-sonnet-4-6" }])),
      NOW,
    );
    const specAfter = (prices) => {
      const { offers } = readPriceFile(modelsDev({ "claude-sonnet-4-6": { cost: prices } }), "acme");
      return effectiveSpec(
        withImported(listed, offers, { add: false, prefix: "" }).offers.get("anthropic/claude-sonnet-4-6"),
      );
    };
    expect(specAfter(cost).pricing.input_cache_write_1h).toBe("0.000006");
    expect(specAfter({ ...cost, input: 4 })).toMatchObject({
      context_length: 1_000_000,
      pricing: { prompt: "0.000004" },
    });
  });

  test("that agrees with the price still gives an output limit to a model that has none", () => {
    const pricing = { ...PRICED, request: "1" };
    const listed = withListed(new Map(), [{ id: "a", context_length: 9000, pricing }], NOW);
    const { offers } = readPriceFile(modelsDev({ a: { cost, limit: { output: 500 } } }), "acme");
    const imported = withImported(listed, offers, { add: false, prefix: "" }).offers.get("a");
    expect(effectiveSpec(imported)).toEqual({
      id: "a",
      context_length: 9000,
      max_output_tokens: 500,
      pricing,
    });
  });
});

describe("a model that has left its listing", () => {
  const SPEC = { id: "a", context_length: 9 };
  const priceAt = (offers, prompt, add = false) =>
    withImported(offers, [{ id: "a", pricing: { prompt, completion: "1" } }], { add, prefix: "" }).offers;
  const gone = () => withListed(priceAt(withListed(new Map(), [SPEC], NOW), "1"), [], NOW);
  const priceOnReturn = (offers) => effectiveSpec(withListed(offers, [SPEC], NOW).get("a")).pricing?.prompt;

  test("comes back at the price last imported, or at none if those were cleared", () => {
    expect([gone(), priceAt(gone(), "2"), withoutImported(gone())].map(priceOnReturn)).toEqual([
      "1",
      "2",
      undefined,
    ]);
  });

  test("is served meanwhile only if an import adds it", () => {
    const after = (add) => [...stillListed(withListed(priceAt(gone(), "1", add), [], NOW)).keys()];
    expect([after(false), after(true)]).toEqual([[], ["a"]]);
  });

  test("is remembered from when it first left", () => {
    expect(withListed(gone(), [], NOW + 1).get("a").delistedAt).toBe(NOW);
  });
});

test("a model in shadow or without a price takes no short name from one that is served", () => {
  const spec = (id, pricing) => ({ id, context_length: 9, pricing });
  const free = { prompt: "0", completion: "0" };
  const offers = [
    { spec: spec("a/m", free) },
    { spec: spec("b/m", free), shadow: true },
    { spec: spec("c/m") },
    { spec: spec("m") },
  ];
  const listed = offers.map((offer) => ({ ...offer, providerId: "p" }));
  expect(resolveModel(buildCatalogue([{ id: "p", enabled: true }], listed, { margin_bps: 0 }), "m")).toBe(
    "a/m",
  );
});
