import fc from "fast-check";
import { expect, test } from "vitest";
import { verdictOf } from "../../core/proofs/report.ts";
import { checkPack, checkStatement } from "../../core/statements/check.ts";
import { boundsOf, isFinal, periodOfMonth } from "../../core/statements/period.ts";
import { forAll } from "../support/random.ts";

test("a month runs from its first instant to the next month's", () => {
  expect(periodOfMonth("2028-02")).toEqual({ from: "2028-02-01", to: "2028-02-29" });
  forAll([fc.integer({ min: 2000, max: 2999 }), fc.integer({ min: 1, max: 12 })], (year, month) =>
    expect(boundsOf(periodOfMonth(`${year}-${String(month).padStart(2, "0")}`))).toEqual({
      start: Date.UTC(year, month - 1),
      end: Date.UTC(year, month),
    }),
  );
});

test("a month is final a minute after its end", () => {
  const at = (time) => isFinal(periodOfMonth("2026-12"), Date.parse(`2027-01-01T${time}Z`));
  expect([at("00:00:59.999"), at("00:01:00")]).toEqual([false, true]);
});

test("any other JSON is refuted as malformed, and so is a pack of no parts", async () => {
  for (const saved of fc.sample(fc.jsonValue(), { seed: 1, numRuns: 200 }))
    for (const check of [
      (report) => checkStatement(saved, {}, report),
      (report) => checkPack([saved], {}, report),
    ])
      expect((await verdictOf(check)).steps).toEqual([
        { status: "failed", says: expect.stringContaining("is malformed") },
      ]);
  expect((await verdictOf((report) => checkPack([], {}, report))).ok).toBe(false);
});
