import fc from "fast-check";
import { expect, test } from "vitest";
import { billingOf } from "../../core/settlement/billing.ts";
import { PERIODS, startOf } from "../../core/settlement/terms.ts";
import { DAY_MS } from "../../core/time.ts";
import { forAll } from "../support/random.ts";

const [UNIT, WALLET] = [1_000_000n, `0x${"a".repeat(40)}`];
const sum = (items) => items.reduce((total, { pico }) => total + pico, 0n);

test("periods begin on the hour, at midnight, on Monday and on the first, in UTC", () => {
  const starts = PERIODS.map((period) => startOf(period, Date.parse("2024-03-03T23:59:59.999Z")));
  expect(starts).toEqual(["2024-03-03T23:00Z", "2024-03-03", "2024-02-26", "2024-03-01"].map(Date.parse));
});

test("billed plus carried is what accrued, through late calls, failed payouts and changes of terms", () => {
  const step = fc.record({
    waitMs: fc.nat(3 * DAY_MS),
    lateMs: fc.nat(2 * DAY_MS),
    pico: fc.bigInt(0n, 5n * UNIT),
    period: fc.constantFrom(...PERIODS),
    wallet: fc.constantFrom(null, WALLET),
    fate: fc.constantFrom("open", "paid", "void"),
  });
  forAll([fc.array(step, { maxLength: 60, size: "max" }), fc.bigInt(0n, 9n * UNIT)], (steps, leastPico) => {
    const [calls, invoices] = [[], []];
    let now = Date.UTC(2030, 0, 1);
    const standing = () => invoices.filter(({ status }) => status !== "void");
    const open = () => invoices.filter(({ status }) => status === "open");
    function run(wallet, period) {
      const payee = {
        wallet,
        period,
        accruedPico: sum(calls),
        runningPico: sum(calls.filter(({ at }) => at >= startOf(period, now))),
        billedPico: sum(standing()),
        billedUntil: Math.max(0, ...standing().map(({ until }) => until)),
        hasOpenPayout: open().length > 0,
      };
      const { kind, amountPico: pico, until } = billingOf(payee, leastPico, now);
      if (kind !== "due") return false;
      invoices.push({ pico, until, status: wallet ? "open" : "paid" });
      const carried = sum(calls.filter(({ at }) => at < until)) - sum(standing());
      expect([pico % UNIT, carried >= 0n && carried < UNIT, until <= now]).toEqual([0n, true, true]);
      expect(pico).toBeGreaterThanOrEqual(wallet && leastPico > UNIT ? leastPico : UNIT);
      return true;
    }

    for (const { waitMs, lateMs, pico, period, wallet, fate } of steps) {
      now += waitMs;
      calls.push({ at: now - lateMs, pico });
      for (const invoice of open()) invoice.status = fate;
      run(wallet, period);
      expect([run(wallet, period), open().length <= 1]).toEqual([false, true]);
    }
    now += DAY_MS;
    run(null, "hour");
    expect(sum(standing()) + (sum(calls) % UNIT)).toBe(sum(calls));
  });
});
