import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { WEEKDAYS } from "../../core/agents/hours.ts";
import { Rulebook, rulesOf } from "../../core/agents/rulebook.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import {
  added,
  blankAt,
  draftOf,
  policyOf,
  removed,
  retyped,
} from "../../web/console/agents/rulebook/draft.ts";
import { SENTENCES, slotsOf } from "../../web/console/agents/rulebook/sentences.ts";
import { forAll } from "../support/random.ts";

const some = fc.constantFrom;
const sparse = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const upTo = (max) => fc.integer({ min: 1, max });
const amount = fc
  .tuple(fc.bigInt(0n, 10n ** 15n - 1n), fc.integer({ min: 6, max: 12 }))
  .map(([digits, places]) => Number(`${digits}e-${places}`));
const pattern = fc.oneof(fc.stringMatching(/^[!-~]{1,12}$/), fc.stringMatching(/^[a,"*\\]{1,5}$/));
const patterns = fc.array(pattern, { maxLength: 4 });
const lists = { allow: patterns, deny: patterns };
const several = (among, minLength) => fc.array(some(...among), { minLength, maxLength: among.length });

const rulebook = sparse({
  models: sparse(lists),
  lanes: several(LANES, 1),
  tools: sparse(lists),
  caps: sparse({
    per_request_usd: amount,
    per_hour_usd: amount,
    per_day_usd: amount,
    per_week_usd: amount,
    max_output_tokens: upTo(1e9),
  }),
  work_hours: sparse(
    {
      time_zone: some("UTC", "europe/paris", "US/Pacific"),
      days: several(WEEKDAYS, 1),
      start: some("00:00", "09:30", "23:59"),
      end: some("00:01", "17:00", "24:00"),
      outside: some("refuse", "ask"),
    },
    ["time_zone", "start", "end"],
  ),
  approval: sparse({ above_usd: amount }),
  breakers: sparse({
    spend_per_minute_usd: amount,
    requests_per_minute: upTo(1e9),
    denials_per_10_minutes: upTo(500),
    models_per_hour: upTo(100),
  }),
  actions: sparse({
    ...lists,
    ask: patterns,
    targets: sparse(lists),
    per_action_usd: amount,
    per_day_usd: amount,
    per_hour: upTo(1e9),
    ask_above_usd: amount,
  }),
  on_breach: some("deny", "kill"),
  autonomy: sparse(
    {
      rungs: fc
        .array(fc.integer({ min: 100, max: 10_000 }), { minLength: 1, maxLength: 10, size: "max" })
        .map((percents) =>
          percents.map((percent, at) => ({ after_days: 7 * at + 1, multiplier: percent / 100 })),
        ),
      reset_on: several(["denial", "stop"], 0),
    },
    ["rungs"],
  ),
});

const named = (name) => SENTENCES.find((sentence) => sentence.name === name);

/** The rulebook of one sentence, with this typed in its first blank. */
function typed(name, text) {
  const draft = added(draftOf({}), named(name));
  return policyOf(retyped(draft, draft.lines[0], 0, text));
}

test("every field of the schema has one blank, which offers each of its choices", () => {
  const fieldsOf = (schema, path) => {
    if (schema.items?.properties) return fieldsOf(schema.items, `${path}[]`);
    if (!schema.properties) return [[path, (schema.items ?? schema).enum]];
    return Object.entries(schema.properties).flatMap(([name, inner]) =>
      fieldsOf(inner, path ? `${path}.${name}` : name),
    );
  };
  const blanks = SENTENCES.flatMap(slotsOf).map(({ path, options }) => [
    path,
    options && Object.keys(options),
  ]);
  expect(blanks.sort()).toEqual(fieldsOf(z.toJSONSchema(Rulebook, { io: "input" }), "").sort());
  expect(new Set(SENTENCES.map(({ name }) => name)).size).toBe(SENTENCES.length);
});

test("any rulebook comes back from its sentences the same, and with the same hash", () => {
  forAll(
    [rulebook],
    (given) => {
      const stored = Rulebook.parse(given);
      const back = policyOf(draftOf(stored));
      expect(back).toEqual(stored);
      expect(rulesOf(Rulebook.parse(back)).sha256).toBe(rulesOf(stored).sha256);
    },
    1000,
  );
});

test("a draft that is half written comes back from the JSON view the same", () => {
  forAll([fc.array(some(...SENTENCES))], (wanted) => {
    const policy = policyOf([...new Set(wanted)].reduce(added, draftOf({})));
    expect(policyOf(draftOf(JSON.parse(JSON.stringify(policy))))).toEqual(policy);
  });
});

test.each([
  ["Daily cap", " $.50 ", { caps: { per_day_usd: 0.5 } }],
  ["Daily cap", "0", { caps: { per_day_usd: 0 } }],
  ["Daily cap", "1,50", { caps: { per_day_usd: "1,50" } }],
  ["Daily cap", "123456.123456789012", { caps: { per_day_usd: "123456.123456789012" } }],
  ["Daily cap", "", { caps: { per_day_usd: "" } }],
  ["Banned models", 'a/*,b/*\r\n\r\n c "d,e"', { models: { deny: ["a/*", "b/*", "c", "d,e"] } }],
  ["Allowed tools", " ", { tools: { allow: [] } }],
])("%s reads %j", (name, text, policy) => {
  expect(typed(name, text)).toEqual(policy);
});

test("an hour may be typed without its zero, and a small amount is shown without an exponent", () => {
  expect(typed("Working hours", "8:30").work_hours.start).toBe("08:30");
  expect(draftOf({ caps: { per_day_usd: 1e-7 } }).lines[0].texts).toEqual(["0.0000001"]);
});

const RUNG = { after_days: 1, multiplier: 2 };

test.each([
  [{ caps: { per_month_usd: 1 } }, "caps.per_month_usd: is not a known field"],
  [{ "caps.per_day_usd": 1 }, "caps.per_day_usd: is not a known field"],
  [{ extra: {} }, "extra: is not a known field"],
  [{ lanes: ["constructor"] }, "lanes: cannot have this value"],
  [{ models: { allow: "a/*" } }, "models.allow: cannot have this value"],
  [{ caps: null }, "caps: cannot have this value"],
  [
    { autonomy: { rungs: Array(11).fill(RUNG) } },
    "autonomy.rungs[10].after_days: is in a list that is too long",
  ],
  [[], "A rulebook is a JSON object"],
])("JSON that sentences would not hold is refused by name: %j", (json, message) => {
  expect(() => draftOf(json)).toThrow(message);
});

test("a sentence comes with the one that it needs, and goes with it", () => {
  const days = added(draftOf({}), named("Working days"));
  expect(policyOf(days).work_hours).toMatchObject({
    start: "09:00",
    days: ["mon", "tue", "wed", "thu", "fri"],
  });
  expect(policyOf(removed(days, days.lines[0]))).toEqual({});

  const later = { after_days: 9, multiplier: 3 };
  const two = draftOf({ autonomy: { rungs: [RUNG, later], reset_on: [] } });
  const one = removed(two, two.lines[0]);
  expect(policyOf(one)).toEqual({ autonomy: { rungs: [later], reset_on: [] } });
  expect(policyOf(removed(one, one.lines[0]))).toEqual({});
});

test("an error's field finds its blank", () => {
  const draft = draftOf({ models: { allow: ["a"], deny: ["b", "é"] }, autonomy: { rungs: [RUNG, RUNG] } });
  const found = (field) => {
    const at = blankAt(draft, field);
    return at && [draft.lines.indexOf(at.line), at.blank];
  };
  const fields = ["models.deny[1]", "autonomy.rungs[1].multiplier", "autonomy.rungs", "name"];
  expect(fields.map(found)).toEqual([[1, 0], [3, 1], [2, 0], null]);
});
