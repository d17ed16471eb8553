import fc from "fast-check";
import { expect, test } from "vitest";
import { formatUsd } from "../../core/money/pico.ts";
import { typedAmount } from "../../web/console/funds/amount.ts";

test.each([
  ["25", 25_000_000n],
  [" $ 12.50 ", 12_500_000n],
  [".5", 500_000n],
  ["3.", 3_000_000n],
  ["0.000001", 1n],
])("%j is %i of the token's units", (text, units) => {
  expect(typedAmount(text)).toBe(units * 1_000_000n);
});

test.each(["", ".", "0", "-1", "1,500", "1e3", "0.0000001", "1 000", "9".repeat(20)])(
  "%j is refused",
  (text) => {
    expect(() => typedAmount(text)).toThrow("Type an amount above zero");
  },
);

test("any number of units is read back exactly", () => {
  const isExact = (units) => typedAmount(formatUsd(units * 1_000_000n)) === units * 1_000_000n;
  fc.assert(fc.property(fc.bigInt(1n, 10n ** 18n), isExact), { seed: 1 });
});
