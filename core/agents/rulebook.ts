import * as z from "zod";
import { canonicalJson } from "../json/canonical.ts";
import { LANES } from "../lanes/lanes.ts";
import { Usd } from "../money/amounts.ts";
import { parseUsd, usdNumber } from "../money/pico.ts";
import { TimeZone } from "../schedules/cadence.ts";
import { sha256Hex } from "../sha256.ts";
import { WEEKDAYS } from "./hours.ts";
import { MAX_BREAKER_DENIALS, MAX_NAME_CHARS, MAX_RULEBOOK_CHARS } from "./limits.ts";

/** Kept as the JSON number that is exactly it, so that 1 and "1.00" have one hash. */
const Amount = Usd.refine(
  (pico) => parseUsd(String(usdNumber(pico))) === pico,
  "must have at most 15 significant digits",
)
  .transform(usdNumber)
  .pipe(z.number());

const Count = z.int().min(1).max(1_000_000_000);

export const Label = z
  .string()
  .regex(/^[!-~]+$/, "must be printable ASCII, without spaces")
  .max(MAX_NAME_CHARS);

const Patterns = z.array(Label).max(200).describe("`*` stands for any text, and case is ignored.");

const Lists = z.strictObject({ allow: Patterns, deny: Patterns }).partial();

const Clock = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$|^24:00$/, "must be a time such as 09:00 or 17:30");

const WorkHours = z
  .strictObject({
    time_zone: TimeZone,
    days: z.array(z.enum(WEEKDAYS)).min(1).max(7).optional().describe("On which they start. Default: all."),
    start: Clock.refine((clock) => clock !== "24:00", "must be before 24:00"),
    end: Clock.describe("An end before the start is on the next day."),
    outside: z.enum(["refuse", "ask"]).optional().describe("Default: refuse."),
  })
  .refine(({ start, end }) => start !== end, {
    path: ["end"],
    error: "must differ from start. For whole days, use 00:00 and 24:00",
  });

const Rung = z.strictObject({
  after_days: z.int().min(1).max(365).describe("Days with work and no breach, since the last breach."),
  multiplier: z.number().min(1).max(100).multipleOf(0.01).describe("Of each cap in USD."),
});

const Autonomy = z.strictObject({
  rungs: z
    .array(Rung)
    .min(1)
    .max(10)
    .refine(
      (rungs) => rungs.every(({ after_days }, at) => after_days > (rungs[at - 1]?.after_days ?? 0)),
      "must be in the order of after_days, each later than the last",
    ),
  reset_on: z
    .array(z.enum(["denial", "stop"]))
    .max(2)
    .optional()
    .describe("What takes the agent back to the bottom. Default: both."),
});

const Actions = Lists.extend({
  ask: Patterns.describe("Actions that always need an approval."),
  targets: Lists,
  per_action_usd: Amount,
  per_day_usd: Amount,
  per_hour: Count.describe("How many may be allowed in an hour."),
  ask_above_usd: Amount,
}).partial();

export const Rulebook = z
  .strictObject({
    models: Lists,
    lanes: z.array(z.enum(LANES)).min(1).max(LANES.length),
    tools: Lists.describe("By the names that a request declares."),
    caps: z
      .strictObject({
        per_request_usd: Amount,
        per_hour_usd: Amount,
        per_day_usd: Amount,
        per_week_usd: Amount,
        max_output_tokens: Count,
      })
      .partial(),
    work_hours: WorkHours,
    approval: z.strictObject({ above_usd: Amount }).partial(),
    breakers: z
      .strictObject({
        spend_per_minute_usd: Amount,
        requests_per_minute: Count,
        denials_per_10_minutes: z.int().min(1).max(MAX_BREAKER_DENIALS),
        models_per_hour: z.int().min(1).max(100),
      })
      .partial()
      .describe("Passing any of these stops the agent."),
    actions: Actions,
    on_breach: z.enum(["deny", "kill"]).describe("With kill, a denial also stops the agent. Default: deny."),
    autonomy: Autonomy,
  })
  .partial()
  .refine((rulebook) => JSON.stringify(rulebook).length <= MAX_RULEBOOK_CHARS, {
    // An amount that has failed its check is still a bigint.
    when: ({ issues }) => issues.length === 0,
    error: `a rulebook can have ${MAX_RULEBOOK_CHARS} characters of JSON. Use * in place of long lists`,
  });

export type Rulebook = z.output<typeof Rulebook>;

/** A rulebook with its name, the SHA-256 of its RFC 8785 form. */
export interface Rules {
  readonly rulebook: Rulebook;
  readonly sha256: string;
}

export function rulesOf(rulebook: Rulebook): Rules {
  return { rulebook, sha256: sha256Hex(canonicalJson(rulebook)) };
}
