import fc from "fast-check";
import { expect, test } from "vitest";
import { withOwnKeys } from "../../core/byok/offers.ts";
import { DEFAULT_OPTIONS, upstreamPico } from "../../core/byok/own-key.ts";
import { buildCatalogue } from "../../core/catalogue/catalogue.ts";
import { ProviderOptions } from "../../core/catalogue/provider.ts";
import { chargedRates, chargeFor } from "../../core/money/charge.ts";
import { costOf, outputThatFits, worstCase } from "../../core/money/cost.ts";
import { discounted } from "../../core/money/discount.ts";
import { formatUsd, parseUsd } from "../../core/money/pico.ts";
import { rateCard, withMargin } from "../../core/money/prices.ts";
import { forAll } from "../support/random.ts";

test.each([
  ["5", "exact", 5_000_000_000_000n],
  ["0.000000000001", "exact", 1n],
  ["1.5e-7", "exact", 150_000n],
  ["-2.50", "exact", -2_500_000_000_000n],
  ["9007199.254740993001", "exact", 9_007_199_254_740_993_001n],
  ["0.0000000000015", "exact", null],
  ["0.0000000000015", "up", 2n],
  ["0.0000000000015", "down", 1n],
  ...["", " 1", "1,5", "$1", "0x10", "NaN", "1e99", "1.", "--1"].map((text) => [text, "up", null]),
])("%j, rounded %s, is %s pico", (text, rounding, pico) => {
  expect(parseUsd(text, rounding)).toBe(pico);
});

test("an amount survives being written and read", () => {
  forAll([fc.bigInt({ min: -(10n ** 24n), max: 10n ** 24n })], (pico) =>
    expect(parseUsd(formatUsd(pico))).toBe(pico),
  );
});

const price = fc.bigInt({ min: 0n, max: 10n ** 9n }).map(formatUsd);
const tokenPrices = {
  prompt: price,
  completion: price,
  internal_reasoning: price,
  input_cache_read: price,
  input_cache_write: price,
  input_cache_write_1h: price,
};
const tier = fc.record(
  { ...tokenPrices, min_prompt_tokens: fc.integer({ min: 1, max: 1000 }) },
  { requiredKeys: ["min_prompt_tokens"] },
);
const pricing = fc.record(
  {
    ...tokenPrices,
    request: price,
    image: price,
    search_unit: price,
    overrides: fc.array(tier, { maxLength: 3 }),
  },
  { requiredKeys: ["prompt", "completion"] },
);
const ceiling = fc.record({
  promptTokens: fc.nat(1200),
  outputTokens: fc.nat(500),
  choices: fc.integer({ min: 1, max: 4 }),
  images: fc.nat(3),
  searchUnits: fc.nat(3),
});
const shares = fc.array(fc.constantFrom(0, 0.3, 0.5, 1), { minLength: 5, maxLength: 5 });

function usageWithin({ promptTokens, outputTokens, choices, images, searchUnits }, [a, b, c, d, e]) {
  const [prompt, completion] = [Math.floor(promptTokens * a), Math.floor(outputTokens * choices * b)];
  const cacheRead = Math.floor(prompt * c);
  return {
    prompt,
    completion,
    cacheRead,
    cacheWrite: Math.floor((prompt - cacheRead) * d),
    cacheWrite1h: Math.floor((prompt - cacheRead) * d * e),
    reasoning: Math.floor(completion * e),
    images,
    searchUnits,
  };
}

test("no usage within the ceiling costs more than the hold", () => {
  forAll(
    [pricing, ceiling, shares],
    (prices, most, parts) => {
      expect(costOf(usageWithin(most, parts), rateCard(prices))).toBeLessThanOrEqual(
        worstCase(most, rateCard(prices)),
      );
    },
    2000,
  );
});

/** One offer as it is called with the account's own key, and with the operator's. */
function ownAndShared(prices, margin_bps) {
  const options = ProviderOptions.parse({ dialect: "openai", base_url: "https://provider.example/v1" });
  const key = {
    ...DEFAULT_OPTIONS,
    id: "own",
    providerId: "p",
    origin: "https://provider.example",
    secret: "s",
  };
  const listed = [{ providerId: "p", spec: { id: "m", context_length: 2000, pricing: prices } }];
  const catalogue = buildCatalogue([{ ...options, id: "p", apiKey: "shared" }], listed, { margin_bps });
  return withOwnKeys(catalogue.offers.get("m"), [key]);
}

test("a discount takes its share of our charge, to within the rounding, and none of the provider's", () => {
  const bps = fc.oneof(fc.constantFrom(0, 10_000), fc.nat(10_000));
  forAll([pricing, fc.nat(100_000), bps, ceiling, shares], (prices, margin, discount, most, parts) => {
    const usage = usageWithin(most, parts);
    const units = BigInt(usage.prompt + usage.completion + usage.images + usage.searchUnits + 1);
    for (const offer of ownAndShared(prices, margin)) {
      const cheaper = discounted(offer, discount);
      const [full, less] = [chargeFor(usage, offer), chargeFor(usage, cheaper)];
      const excess = less.costPico * 10_000n - full.costPico * BigInt(10_000 - discount);
      expect(excess >= 0n && excess < units * 10_000n).toBe(true);
      expect({ ...less, costPico: 0n }).toEqual({ ...full, costPico: 0n });
      expect(less.costPico).toBeLessThanOrEqual(worstCase(most, chargedRates(cheaper)));
      expect(costOf(usage, cheaper.rates)).toBe(less.costPico + upstreamPico(less.byok));
    }
  });
});

test("on an own key, the charge and the provider's bill make up the listed price, and each is within its hold", () => {
  forAll(
    [pricing, fc.oneof(fc.constant(0), fc.nat(100_000)), ceiling, shares],
    (prices, margin_bps, most, parts) => {
      const [own, shared] = ownAndShared(prices, margin_bps);
      const usage = usageWithin(most, parts);
      const { costPico, byok } = chargeFor(usage, own);
      expect(upstreamPico(byok)).toBe(costOf(usage, rateCard(prices)));
      expect(costPico + upstreamPico(byok)).toBe(chargeFor(usage, shared).costPico);
      expect(costPico >= 0n && byok.outputPico >= 0n).toBe(true);
      expect(costPico).toBeLessThanOrEqual(worstCase(most, chargedRates(own)));
      if (margin_bps === 0) expect(worstCase(most, chargedRates(own))).toBe(0n);
    },
  );
});

test("at one price for every class, each token is counted exactly once", () => {
  forAll([ceiling, shares], (most, parts) => {
    const usage = usageWithin(most, parts);
    expect(costOf(usage, rateCard({ prompt: "1e-12", completion: "1e-12" }))).toBe(
      BigInt(usage.prompt + usage.completion),
    );
  });
});

test("the max_tokens that we suggest fits, and one more does not", () => {
  forAll(
    [pricing, ceiling, fc.integer({ min: 1, max: 99 })],
    (prices, most, percent) => {
      const card = rateCard(prices);
      const room = (worstCase(most, card) * BigInt(percent)) / 100n;
      const fits = outputThatFits(most, card, room);
      if (fits > 0) expect(worstCase({ ...most, outputTokens: fits }, card)).toBeLessThanOrEqual(room);
      if (fits < most.outputTokens)
        expect(worstCase({ ...most, outputTokens: fits + 1 }, card)).toBeGreaterThan(room);
    },
    1000,
  );
});

test("a margin rounds each price up by less than a pico-dollar", () => {
  forAll([pricing, fc.nat(100_000)], (prices, bps) => {
    const excess =
      parseUsd(withMargin(prices, bps).prompt) * 10_000n - parseUsd(prices.prompt) * BigInt(10_000 + bps);
    expect(excess >= 0n && excess < 10_000n).toBe(true);
    expect(withMargin(prices, 0)).toEqual(prices);
  });
});
