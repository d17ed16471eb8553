import fc from "fast-check";
import { expect, test } from "vitest";
import { buildCatalogue } from "../../core/catalogue/catalogue.ts";
import { ProviderOptions } from "../../core/catalogue/provider.ts";
import { chargeFor } from "../../core/money/charge.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { discounted } from "../../core/money/discount.ts";
import { savingsOf } from "../../core/reports/savings.ts";
import { forAll } from "../support/random.ts";

const usd = (pico) => `${pico}e-12`;
const priced = (prompt, completion, more) => ({ prompt: usd(prompt), completion: usd(completion), ...more });

/** One model, at a provider for each entry. */
function catalogueOf(offers, margin_bps = 0) {
  const entries = Object.entries(offers);
  const options = { dialect: "openai", base_url: "https://example.com/v1" };
  return buildCatalogue(
    entries.map(([id, { provider }]) => ({
      id,
      apiKey: "key",
      ...ProviderOptions.parse({ ...options, ...provider }),
    })),
    entries.map(([providerId, { provider, ...spec }]) => ({
      providerId,
      spec: { id: "m", context_length: 1000, ...spec },
    })),
    { margin_bps },
  );
}

test("the listed price and the prompt cache's saving are exact, whatever the margin and the discount", () => {
  const [price, tokens] = [fc.nat(10_000_000), fc.nat(100_000)];
  const drawn = [
    fc.tuple(price, price, price),
    fc.tuple(tokens, tokens, tokens),
    fc.nat(5000),
    fc.nat(10_000),
  ];
  forAll(drawn, ([prompt, read, write], [plain, cacheRead, cacheWrite], margin, discount) => {
    const pricing = priced(prompt, 0, { input_cache_read: usd(read), input_cache_write: usd(write) });
    const [offer] = catalogueOf({ p: { pricing } }, margin).offers.get("m");
    const usage = { ...NO_USAGE, prompt: plain + cacheRead + cacheWrite, cacheRead, cacheWrite };
    const { listPico, promptCachePico } = chargeFor(usage, discounted(offer, discount));
    expect(listPico).toBe(chargeFor(usage, offer).costPico);
    expect(listPico + promptCachePico).toBe(chargeFor({ ...NO_USAGE, prompt: usage.prompt }, offer).costPico);
  });
});

/** Ten calls, of 1,000 tokens in and 100 out in all, at 10 and 20 a token. */
const SUMS = {
  ...{ model: "m", provider: "used", cached_calls: 0, unpriced: 0, longest_in: 500, longest_out: 50 },
  ...{ cost_pico: "12000", cached_pico: "0", prompt_cache_pico: "0", discount_pico: "0" },
  movable: { calls: "10", costPico: "12000", prompt: "1000", completion: "100" },
};
const HALF = priced(5, 10);

test.each([
  ["at half the price", { pricing: HALF }, {}, "6000"],
  ["with a fee for each call", { pricing: { ...HALF, request: usd(100) } }, {}, "5000"],
  [
    "with a tier that a prompt reached",
    { pricing: { ...HALF, overrides: [{ min_prompt_tokens: 400, prompt: usd(9) }] } },
    {},
    "2000",
  ],
  [
    "with a tier that none did",
    { pricing: { ...HALF, overrides: [{ min_prompt_tokens: 500, prompt: usd(9) }] } },
    {},
    "6000",
  ],
  ["after the one in use has fallen", { pricing: HALF }, { pricing: priced(6, 10) }, "1000"],
  ["after the one in use has risen", { pricing: HALF }, { pricing: priced(99, 99) }, "6000"],
  ["at the same price", { pricing: priced(10, 20) }, {}, "0"],
  ["with too short a context", { pricing: HALF, context_length: 549 }, {}, "0"],
  ["with too short an output", { pricing: HALF, max_output_tokens: 49 }, {}, "0"],
  ["that is quantized", { pricing: HALF, quantization: "int4" }, {}, "0"],
  [
    "that lacks a parameter",
    { pricing: HALF, supported_parameters: ["seed"] },
    { supported_parameters: ["tools"] },
    "0",
  ],
  ["that may retain calls", { pricing: HALF }, { provider: { zdr: true } }, "0"],
  ["that may train on them", { pricing: HALF }, { provider: { data_collection: "deny" } }, "0"],
])("the estimate for another offer %s", (_, other, used, saving) => {
  const catalogue = catalogueOf({ used: { pricing: priced(10, 20), ...used }, other });
  expect(savingsOf([SUMS], catalogue).cheaper_offers.estimated_saving_pico).toBe(saving);
});
