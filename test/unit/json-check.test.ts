import { format, Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Budget } from "../../core/json-check/budget.ts";
import { checkAnswer } from "../../core/json-check/check.ts";
import { readPattern } from "../../core/json-check/pattern.ts";
import { readSchema } from "../../core/json-check/schema.ts";
import { forAll } from "../support/random.ts";

const check = (schema, value) => checkAnswer(readSchema(schema), JSON.stringify(value));
const matches = (source, text, steps = 1e7) => readPattern(source)(text, new Budget(steps));

function refusalOf(schema) {
  try {
    readSchema(schema);
  } catch (error) {
    return error.problem.message;
  }
}

describe("a pattern", () => {
  const ATOMS = String.raw`a b . [ab] [^a] [\]a] \w \W \d \- 😀 \u{1F600} \ud83d\ude00 \p{L} \x61 \n`.split(
    " ",
  );
  const { choice } = fc.letrec((tie) => {
    const group = (...openings) =>
      fc.tuple(fc.constantFrom(...openings), tie("choice")).map(([a, b]) => `${a}${b})`);
    const depth = { maxDepth: 3, depthIdentifier: "pattern" };
    const atom = fc.oneof(depth, fc.constantFrom(...ATOMS), group("(", "(?:"));
    const count = fc.constantFrom("", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}", "+?");
    const look = fc.oneof(depth, fc.constantFrom("^", "$", "\\b"), group("(?=", "(?!", "(?<=", "(?<!"));
    const counted = fc.tuple(atom, count).map((both) => both.join(""));
    const branch = fc
      .array(fc.oneof(counted, counted, look), { maxLength: 3 })
      .map((parts) => parts.join(""));
    return { choice: fc.array(branch, { minLength: 1, maxLength: 2 }).map((branches) => branches.join("|")) };
  });
  const text = fc.string({ unit: fc.constantFrom("a", "b", "1", "-", "]", "\n", "😀"), maxLength: 5 });

  test("matches just what the engine's own matcher does", () => {
    const seen = { true: 0, false: 0 };
    const agrees = (inner, subject) => {
      const source = `^(?:${inner})`.concat(subject.length % 2 ? "$" : "");
      const expected = new RegExp(source.replaceAll("\\-", "-"), "u").test(subject);
      expect(matches(source, subject), source).toBe(expected);
      seen[expected]++;
    };
    forAll([choice, text], agrees, 3000);
    expect(Math.min(seen.true, seen.false)).toBeGreaterThan(500);
  });

  test("is sought anywhere in a string", () => {
    expect(["abc", "ac"].map((subject) => matches("(?<name>b)c", subject))).toEqual([true, false]);
  });

  test.each(["^(a+)+$", "^(a|a)*$", "^(a*)*b", "a*a*a*a*a*b"])(
    "%s fails on 200 letters within a million steps",
    (source) => {
      expect(matches(source, `${"a".repeat(200)}!`, 1e6)).toBe(false);
    },
  );
});

describe("an answer", () => {
  const SCHEMA = z.toJSONSchema(
    z.strictObject({
      name: z.string().min(2),
      mail: z.email(),
      at: z.iso.datetime(),
      tags: z.array(z.enum(["a", "b"])),
      "a/b": z.int().nullable(),
    }),
  );
  const GOOD = { name: "Al", mail: "al@example.com", at: "2030-01-31T08:00:00Z", tags: ["a"], "a/b": null };

  test("that fits a schema written by zod is valid, and each fault has its pointer", () => {
    expect(check(SCHEMA, GOOD)).toEqual({ result: "valid" });
    const { faults } = check(SCHEMA, {
      ...GOOD,
      name: undefined,
      mail: "a..l@example.com",
      tags: ["a", "c"],
      "x/é": 1,
    });
    expect(faults).toEqual([
      { path: "", message: 'Instance does not have required property "name".' },
      { path: "/mail", message: expect.stringMatching(/does not match the pattern .* and the format email/) },
      { path: "/tags/1", message: 'Instance does not match any of ["a","b"].' },
      { path: "/x~1é", message: "The schema allows no value here." },
    ]);
    expect(Object.keys(format).join()).not.toContain("waybill");
  });

  test.each(["```json\n{}\n```", '{"a": 1', "Sure! {}"])("%j is not JSON", (text) => {
    expect(checkAnswer(readSchema({}), text).faults).toEqual([
      { path: "", message: expect.stringContaining("not JSON") },
    ]);
  });

  test("gets the verdict that the library gives with no limits", () => {
    const name = fc.constantFrom("a", "b", "ab", "__proto__");
    const { value, schema } = fc.letrec((tie) => {
      const inner = fc.oneof({ maxDepth: 3 }, fc.boolean(), tie("schema"), tie("schema"));
      const several = fc.array(inner, { minLength: 1, maxLength: 2 });
      const byName = (names) => fc.dictionary(names, inner, { maxKeys: 2 });
      const keywords = {
        type: fc.constantFrom("object", "array", "string", "integer"),
        enum: fc.constant([1, "a", [], {}]),
        ...{ minimum: fc.nat(2), minLength: fc.nat(2), maxItems: fc.nat(2), uniqueItems: fc.boolean() },
        ...{ pattern: fc.constantFrom("^a", "b$"), required: fc.array(name, { maxLength: 1 }) },
        ...{ not: inner, if: inner, else: inner, items: inner, contains: inner, propertyNames: inner },
        ...{ additionalProperties: inner, unevaluatedProperties: inner, unevaluatedItems: inner },
        ...{ allOf: several, anyOf: several, oneOf: several, prefixItems: several },
        ...{ properties: byName(name), dependentSchemas: byName(name) },
        patternProperties: byName(fc.constantFrom("^a", "b$")),
      };
      const entry = fc.oneof(
        ...Object.entries(keywords).map(([word, of]) => fc.tuple(fc.constant(word), of)),
      );
      return {
        schema: fc.array(entry, { minLength: 1, maxLength: 3 }).map(Object.fromEntries),
        value: fc.oneof(
          { maxDepth: 2 },
          fc.constantFrom(0, 1, 2.5, "a", "ab", "b", null),
          fc.array(tie("value"), { maxLength: 3 }),
          fc.dictionary(name, tie("value"), { maxKeys: 3 }),
        ),
      };
    });
    const seen = { valid: 0, invalid: 0 };
    const agrees = (rules, answer) => {
      const [plainRules, plainAnswer] = JSON.parse(JSON.stringify([rules, answer]));
      const { result } = check(plainRules, plainAnswer);
      expect(result === "valid").toBe(
        new Validator(plainRules, "2020-12", false).validate(plainAnswer).valid,
      );
      seen[result]++;
    };
    forAll([schema, value], agrees, 3000);
    expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(500);
  });

  test("is checked through a recursive schema, draft 7's words and OpenAPI's nullable", () => {
    const tree = {
      $ref: "#/definitions/a%20node",
      definitions: {
        "a node": {
          type: "object",
          nullable: true,
          dependencies: { pair: ["next"] },
          properties: { next: { $ref: "#" }, pair: { items: [{ type: "string" }], additionalItems: false } },
        },
      },
    };
    expect(check(tree, { next: { next: null, pair: ["a"] } }).result).toBe("valid");
    const { faults } = check(tree, { next: { pair: ["a", 1] } });
    expect(faults.map(({ path }) => path)).toEqual(["/next", "/next/pair/1"]);
  });

  test("of 3,000 records is checked, and only 20 of its faults are listed", () => {
    const list = {
      type: "array",
      items: z.toJSONSchema(z.looseObject({ name: z.string().max(9), mail: z.email() })),
    };
    expect(check(list, Array(3000).fill(GOOD)).result).toBe("valid");
    expect(check(list, Array(3000).fill({})).faults).toHaveLength(20);
  });

  const doubling = Array.from({ length: 14 }, (_, at) => ({
    allOf: Array(8).fill({ $ref: `#/$defs/${at + 1}` }),
  }));
  test.each([
    ["references that multiply", { $ref: "#/$defs/0", $defs: { ...doubling, 14: {} } }, 1],
    ["many items that must differ", { uniqueItems: true }, Array.from({ length: 20_000 }, (_, at) => at)],
    [
      "a long string that is measured often",
      { allOf: Array(2000).fill({ maxLength: 1e6 }) },
      "a".repeat(400_000),
    ],
    ["more faults than memory holds", { items: { required: Array(200).fill("a") } }, Array(1000).fill({})],
    ["a huge count of nothing", { pattern: "((){99999}){99999}" }, "a"],
    ["a lookahead at every place", { pattern: "(?=a*b)" }, "a".repeat(100_000)],
  ])("is left unchecked for %s", (_, schema, value) => {
    expect(check(schema, value)).toEqual({ result: "unchecked", reason: "too_costly" });
  });

  test("that is too long or too deep is left unchecked", () => {
    expect(check({}, "a".repeat(500_000)).reason).toBe("too_large");
    const deep = "[".repeat(100_000) + "]".repeat(100_000);
    expect(checkAnswer(readSchema({ items: { $ref: "#" } }), deep).reason).toBe("too_costly");
  });

  test("of any kind, against anything that is taken for a schema, gets a verdict", () => {
    const word = fc.constantFrom(
      ..."type $ref items properties anyOf pattern required enum format not dependencies".split(" "),
    );
    const junk = fc.dictionary(
      word,
      fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("#", "#/items", "(", "url")),
    );
    forAll(
      [junk, fc.json({ stringUnit: "binary" })],
      (schema, text) => {
        if (refusalOf(schema)) return;
        expect(checkAnswer(readSchema(schema), text).result).toMatch(/valid$/);
      },
      2000,
    );
  });
});

test.each([
  [{ $ref: "#" }, "go round in a loop"],
  [{ $defs: { a: { not: { $ref: "#" } } }, anyOf: [{ $ref: "#/$defs/a" }] }, "go round in a loop"],
  [{ $ref: "https://example.com/schema" }, "is not a pointer"],
  [{ $ref: "#/constructor" }, "is not a pointer"],
  [{ $ref: "#/%" }, "is not a pointer"],
  [{ $dynamicRef: "#a" }, "$dynamicRef: cannot be checked"],
  [{ properties: { a: { required: true } } }, '"#/properties/a": required: expected array'],
  [{ items: "string" }, "must be an object"],
  [{ pattern: "(" }, "Unterminated group"],
  [{ pattern: "(a)\\1" }, "back-reference"],
  [{ pattern: "a".repeat(2001) }, "over 2000 characters"],
  [{ anyOf: Array(10_000).fill({}) }, "more than 10000 subschemas"],
  [{ description: "a".repeat(200_000) }, "over 200000 characters"],
])("schema %# is refused, with its cause", (schema, cause) => {
  expect(refusalOf(schema)).toContain(cause);
});
