import * as z from "zod";
import { PERIODS } from "../../account/spend.ts";
import { WINDOWS } from "../alerts.ts";
import { dollars, kind, type NameOf, Time, Usd, words } from "./kind.ts";

const ALERTED = { alert_id: z.string(), key_hash: z.string().nullable(), team_id: z.string().nullable() };

function spender(about: { key_hash: string | null; team_id: string | null }, nameOf: NameOf): string {
  if (about.key_hash) return `The key ${nameOf(about.key_hash)}`;
  return about.team_id ? `The team ${nameOf(about.team_id)}` : "The account";
}

const SKIPS: Record<string, string> = {
  weekly_maximum: "it would pass its weekly maximum",
  balance: "the balance does not cover it",
  team_budget: "its team's budget does not cover it",
};

export const SPENDING_KINDS = {
  spend_threshold: kind({
    title: "Spend threshold",
    when: "Spending in a day, a week or a month reaches an alert's amount.",
    data: z.object({
      ...ALERTED,
      window: z.enum(WINDOWS),
      period_start: Time,
      spent_usd: Usd,
      threshold_usd: Usd,
    }),
    say: (data, nameOf) =>
      `${spender(data, nameOf)} spent ${dollars(data.spent_usd)} in the ${data.window} that began on ${data.period_start.slice(0, 10)}. The alert is at ${dollars(data.threshold_usd)}.`,
  }),
  budget_share: kind({
    title: "Share of a budget",
    when: "A key or a team has used an alert's share of its budget.",
    data: z.object({
      ...ALERTED,
      pct: z.int(),
      reset: z.enum(PERIODS).nullable(),
      spent_usd: Usd,
      budget_usd: Usd,
    }),
    say: (data, nameOf) =>
      `${spender(data, nameOf)} has reached ${data.pct}% of its ${data.reset ?? "total"} budget: ${dollars(data.spent_usd)} of ${dollars(data.budget_usd)}.`,
  }),
  spend_anomaly: kind({
    title: "Unusual spending",
    when: "A day's spending reaches an alert's multiple of the week before's daily average.",
    data: z.object({
      ...ALERTED,
      period_start: Time,
      spent_usd: Usd,
      usual_usd: Usd,
      multiplier: z.number(),
    }),
    say: (data, nameOf) =>
      `${spender(data, nameOf)} spent ${dollars(data.spent_usd)} on ${data.period_start.slice(0, 10)}, against ${dollars(data.usual_usd)} a day in the week before.`,
  }),
  low_balance: kind({
    title: "Low balance",
    when: "The balance falls below an alert's amount.",
    data: z.object({ alert_id: z.string(), balance_usd: Usd, threshold_usd: Usd }),
    say: (data) => `The balance fell to ${dollars(data.balance_usd)}, below ${dollars(data.threshold_usd)}.`,
  }),
  project_budget: kind({
    title: "Project at 80%",
    when: "A project has used 80% of its monthly budget.",
    data: z.object({ project: z.string(), period_start: Time, spent_usd: Usd, budget_usd: Usd }),
    say: (data) =>
      `The project ${data.project} has used ${dollars(data.spent_usd)} of its ${dollars(data.budget_usd)} for ${data.period_start.slice(0, 7)}.`,
  }),
  top_up: kind({
    title: "Top-up",
    when: "A key's limit is topped up, or cannot be.",
    data: z.object({
      key_hash: z.string(),
      amount_usd: Usd.nullable(),
      limit_usd: Usd.nullable(),
      skipped: z.string().nullable().describe("weekly_maximum, balance or team_budget."),
    }),
    say: ({ key_hash, amount_usd, limit_usd, skipped }, nameOf) =>
      skipped
        ? `The key ${nameOf(key_hash)} was not topped up: ${SKIPS[skipped] ?? words(skipped)}.`
        : `The key ${nameOf(key_hash)} was topped up by ${dollars(amount_usd ?? "0")}, to ${dollars(limit_usd ?? "0")}.`,
  }),
};
