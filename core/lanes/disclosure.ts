import * as z from "zod";
import { storedLine } from "../text.ts";

/** From the least use of a call to the most. */
const TRAINING = ["never", "opt_in", "opt_out", "always"] as const;
const Training = z.enum(TRAINING);

const Days = z.int().min(0).max(36_500);

const Country = z
  .string()
  .regex(/^[a-z]{2}$/i, "must be a country's two letters, such as US")
  .toUpperCase();

/** TOML gives a date for one that is written without quotes. */
const Day = z.preprocess(
  (day) => (day instanceof Date ? day.toISOString() : day),
  z.iso.date({ error: "must be a day as YYYY-MM-DD" }),
);

function sourced<Value extends z.ZodType>(value: Value) {
  const source = storedLine(500).describe("Where the provider says so: a URL, or a document's name.");
  return z.strictObject({ value, source, as_of: Day.describe("When that was read.") }).optional();
}

/** What the operator has found out about a provider's handling of calls. Whatever is left out is unknown. */
export const Disclosure = z.strictObject({
  retention: sourced(z.union([Days, z.literal("indefinite")]).describe("Days for which it keeps a call.")),
  training: sourced(Training),
  jurisdiction: sourced(
    z.array(Country).min(1).max(50).describe("Every country whose law can reach a call."),
  ),
  legal_hold: sourced(z.boolean().describe("True if it has been ordered to keep calls.")),
});
export type Disclosure = z.infer<typeof Disclosure>;

/** The most that a caller accepts. Strict, since a misspelt restriction must not be ignored. */
export const DisclosureCeiling = z.strictObject({
  retention: Days.nullish().describe("The most days."),
  training: Training.nullish(),
  jurisdiction: z.array(Country).min(1).max(250).nullish().describe("The countries that are acceptable."),
  legal_hold: z.boolean().nullish().describe("False refuses a provider that is under one."),
});
export type DisclosureCeiling = z.infer<typeof DisclosureCeiling>;

type Ceiling = DisclosureCeiling | null | undefined;

/** What both accept. That may be no country at all, and then no provider is under it. */
export function stricterCeiling(a: Ceiling, b: Ceiling): Ceiling {
  if (!a || !b) return a ?? b;
  const days = [a.retention, b.retention].filter((most) => typeof most === "number");
  return {
    retention: days.length > 0 ? Math.min(...days) : null,
    training: TRAINING.find((use) => use === a.training || use === b.training),
    jurisdiction: a.jurisdiction?.filter((one) => b.jurisdiction?.includes(one) ?? true) ?? b.jurisdiction,
    legal_hold: a.legal_hold === false ? false : b.legal_hold,
  };
}

/** Why a profile is above a ceiling, or null. */
export function aboveCeiling(ceiling: DisclosureCeiling, profile: Disclosure = {}): string | null {
  const { retention, training, jurisdiction, legal_hold } = ceiling;
  const faults = [
    typeof retention === "number" &&
      fault("retention", profile.retention, (days) => days !== "indefinite" && days <= retention),
    training &&
      fault("training", profile.training, (use) => TRAINING.indexOf(use) <= TRAINING.indexOf(training)),
    jurisdiction &&
      fault("jurisdiction", profile.jurisdiction, (all) => all.every((one) => jurisdiction.includes(one))),
    legal_hold === false && fault("legal_hold", profile.legal_hold, (isHeld) => !isHeld),
  ];
  return faults.find(Boolean) || null;
}

/** What is unknown is taken to be above the ceiling. */
function fault<Value>(name: string, found: { value: Value } | undefined, fits: (value: Value) => boolean) {
  if (found && fits(found.value)) return null;
  return `its ${name} (${found?.value ?? "unknown"}) is beyond provider.disclosure.${name}`;
}
