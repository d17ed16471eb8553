import fc from "fast-check";
import { expect, test } from "vitest";
import { formatUsd } from "../../core/money/pico.ts";
import { allow } from "../../web/chat/calls/allowance.ts";

const MICRO = 1_000_000n;
// As JSON, 32 bytes.
const HI = { model: "m", messages: [{ role: "user", content: "Hi" }] };

const endpoint = (tag, prompt, completion, more = {}) => ({
  tag,
  context_length: 100_000,
  max_completion_tokens: 1000,
  lanes: ["public"],
  pricing: { prompt: formatUsd(prompt), completion: formatUsd(completion) },
  ...more,
});

test("a provider that would halve the reply is left out, and prices are pinned to the dearest of the rest", () => {
  const offers = [
    endpoint("cheap", MICRO, 2n * MICRO),
    endpoint("near", MICRO, 3n * MICRO),
    endpoint("dear", MICRO, 9n * MICRO),
  ];
  expect(allow(HI, offers, 632n * MICRO)).toEqual({
    request: {
      ...HI,
      max_tokens: 200,
      provider: {
        only: ["cheap", "near"],
        max_price: { prompt: "1", completion: "3", request: "0", image: "0" },
      },
    },
    worstPico: 632n * MICRO,
    isTight: true,
  });
});

test("a free model runs on a cap of nothing, and only the lane's providers count", () => {
  const offers = [
    endpoint("open", 0n, 0n),
    endpoint("sealed", MICRO, MICRO, { lanes: ["public", "attested"] }),
  ];
  expect(allow(HI, offers, 0n)).toMatchObject({
    worstPico: 0n,
    isTight: false,
    request: { max_tokens: 1000 },
  });
  expect(() => allow({ ...HI, provider: { lane: "attested" } }, offers, 0n)).toThrow("could cost $0.000048");
});

test("an image counts as the whole context", () => {
  const request = {
    model: "m",
    messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "data:" } }] }],
  };
  expect(allow(request, [endpoint("a", MICRO, MICRO)], 200_000n * MICRO).worstPico).toBe(101_000n * MICRO);
});

test("whatever is allowed fits the room at every provider that it names", () => {
  const price = fc.bigInt({ min: 0n, max: 20n * MICRO });
  let allowed = 0;
  fc.assert(
    fc.property(
      fc.array(fc.tuple(price, price), { minLength: 1, maxLength: 4 }),
      fc.bigInt({ min: 0n, max: 9000n * MICRO }),
      (prices, room) => {
        const offers = prices.map(([prompt, completion], index) =>
          endpoint(String(index), prompt, completion),
        );
        if (prices.every(([prompt, completion]) => 32n * prompt + 16n * completion > room))
          return void expect(() => allow(HI, offers, room)).toThrow("Raise the cap");
        const { request, worstPico } = allow(HI, offers, room);
        allowed++;
        expect(worstPico).toBeLessThanOrEqual(room);
        for (const [prompt, completion] of request.provider.only.map((tag) => prices[tag]))
          expect(32n * prompt + BigInt(request.max_tokens) * completion).toBeLessThanOrEqual(worstPico);
      },
    ),
    { seed: 8, numRuns: 300 },
  );
  expect(allowed).toBeGreaterThan(100);
});
