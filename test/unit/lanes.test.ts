import { createHash } from "node:crypto";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { aboveCeiling, Disclosure, DisclosureCeiling } from "../../core/lanes/disclosure.ts";
import { checkUnlinkable } from "../../core/lanes/lanes.ts";
import { decoyCount, noise } from "../../core/lanes/noise.ts";

describe("noise", () => {
  test("each value is twice as likely as the next one out, which is an epsilon of ln 2", () => {
    let drawn = 0;
    const random = () => createHash("sha256").update(String(drawn++)).digest().readUInt32BE();
    const draws = Array.from({ length: 30_000 }, () => noise(random));
    for (const value of [-3, -2, -1, 0, 1, 2, 3]) {
      const share = draws.filter((draw) => draw === value).length / draws.length;
      expect(share / (2 ** -Math.abs(value) / 3)).toSatisfy((ratio) => ratio > 0.9 && ratio < 1.1);
    }
  });

  test("has no largest value, and decoys never number below zero", () => {
    const from =
      (...words) =>
      () =>
        words.shift();
    expect(noise(from(0, 0, 1, 2 ** 31))).toBe(95);
    expect([decoyCount(from(2 ** 31, 2 ** 31)), decoyCount(from(2 ** 31, 1))]).toEqual([24, 0]);
  });
});

describe("a disclosure profile", () => {
  const found = (value) => ({ value, source: "terms", as_of: "2026-01-05" });

  test.each([
    ["retention", 30, 30, true],
    ["retention", 1, 0, false],
    ["retention", "indefinite", 36_500, false],
    ["training", "opt_in", "opt_out", true],
    ["training", "opt_in", "never", false],
    ["jurisdiction", ["de", "FR"], ["fr", "DE", "CH"], true],
    ["jurisdiction", ["DE", "US"], ["DE"], false],
    ["legal_hold", false, false, true],
    ["legal_hold", true, false, false],
  ])("with the %s %j is under the ceiling %j: %s", (name, value, most, fits) => {
    const ceiling = DisclosureCeiling.parse({ [name]: most });
    expect(aboveCeiling(ceiling, Disclosure.parse({ [name]: found(value) })) === null).toBe(fits);
    expect(aboveCeiling(ceiling, undefined)).toContain(`its ${name} (unknown)`);
  });

  test("needs a source and a day, which TOML may give without quotes", () => {
    const read = (rest) => Disclosure.safeParse(parse(`retention = { value = 0, ${rest} }`));
    expect(read('source = "terms", as_of = 2026-01-05').data).toEqual({ retention: found(0) });
    expect(read('source = "terms", as_of = "5/1/2026"').error.issues[0].message).toBe(
      "must be a day as YYYY-MM-DD",
    );
    expect(read("as_of = 2026-01-05").error.issues[0].path).toEqual(["retention", "source"]);
  });
});

test.each([
  ["relay", true, [], true],
  ["onion", true, [], true],
  ["ohttp", true, [], false],
  ["direct", true, [], false],
  ["relay", false, [], false],
  ["relay", true, ["X-Waybill-Project"], false],
])(
  "a call by %s, with tokens %s and the labels %j, is unlinkable: %s",
  (arrival, isAnonymous, labels, passes) => {
    const check = expect(() => checkUnlinkable({ arrival, labels }, isAnonymous));
    (passes ? check.not : check).toThrow("lane_refused");
  },
);
