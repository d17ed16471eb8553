import * as z from "zod";
import { Usd } from "../../core/money/amounts.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { ALERT_KINDS, WINDOWS } from "../../core/notices/alerts.ts";
import { isoTime } from "../../core/time.ts";
import type { ShownAlert } from "../../db/queries/alerts.ts";
import type { AlertRule } from "../../services/notices/alerts.ts";
import { givenOnly } from "../shapes.ts";

const Amount = Usd.refine((pico) => pico > 0n, "must be more than 0");

const FIELDS = {
  window: z.enum(WINDOWS).describe("In UTC. Weeks begin on Monday."),
  threshold_usd: Amount,
  pct: z.int().min(1).max(100),
  multiplier: z
    .number()
    .min(1.1)
    .max(1000)
    .describe("Of the daily average of the seven days before. Default: 3."),
  min_usd: Amount.describe("A day's spending below this is never unusual. Default: 1."),
  enabled: z.boolean(),
};
const Fields = z.strictObject(FIELDS);

/** What an alert of each kind has to set. */
export const RULE_OF = {
  threshold: Fields.pick({ window: true, threshold_usd: true }),
  budget_pct: Fields.pick({ pct: true }),
  anomaly: Fields.pick({ multiplier: true, min_usd: true }).partial(),
  low_balance: Fields.pick({ threshold_usd: true }),
};

export const AlertEdit = Fields.partial();

const enabled = z.boolean().default(true);
const SUBJECT = {
  key_hash: z.string().max(100).nullish().describe("It follows this key through its rotations."),
  team_id: z.string().max(100).nullish(),
  enabled,
};

export const NewAlert = z
  .discriminatedUnion(
    "kind",
    [
      RULE_OF.threshold.extend({ kind: z.literal("threshold"), ...SUBJECT }),
      RULE_OF.budget_pct.extend({ kind: z.literal("budget_pct"), ...SUBJECT }),
      RULE_OF.anomaly.extend({ kind: z.literal("anomaly"), ...SUBJECT }),
      RULE_OF.low_balance.extend({ kind: z.literal("low_balance"), enabled }),
    ],
    `must be one of ${ALERT_KINDS.join(", ")}`,
  )
  .refine((alert) => alert.kind === "low_balance" || !(alert.key_hash && alert.team_id), {
    path: ["team_id"],
    message: "cannot be given with key_hash, since an alert is about a key or a team",
  });

export function ruleFrom(fields: z.output<typeof AlertEdit>): Partial<AlertRule> {
  const { window, threshold_usd, min_usd, pct, multiplier, enabled } = fields;
  const percent = pct ?? (multiplier && Math.round(multiplier * 100));
  return givenOnly({ window, amountPico: threshold_usd ?? min_usd, percent, enabled });
}

const Exact = z.string().nullable().describe("An exact decimal.");

export const Alert = z.object({
  id: z.string(),
  kind: z.enum(ALERT_KINDS),
  key_hash: z.string().nullable().describe("The newest key of its line."),
  team_id: z.string().nullable(),
  window: z.enum(WINDOWS).nullable(),
  threshold_usd: Exact,
  pct: z.int().nullable(),
  multiplier: z.number().nullable(),
  min_usd: Exact,
  enabled: z.boolean(),
  created_at: z.string(),
});

export function presentAlert(alert: ShownAlert): z.input<typeof Alert> {
  const { id, kind, keyHash, teamId, window, amountPico, percent, enabled, createdAt } = alert;
  const [usd, isAnomaly] = [amountPico === null ? null : formatUsd(amountPico), kind === "anomaly"];
  return {
    id,
    kind,
    key_hash: keyHash,
    team_id: teamId,
    window,
    threshold_usd: isAnomaly ? null : usd,
    pct: isAnomaly ? null : percent,
    multiplier: isAnomaly && percent !== null ? percent / 100 : null,
    min_usd: isAnomaly ? usd : null,
    enabled,
    created_at: isoTime(createdAt),
  };
}
