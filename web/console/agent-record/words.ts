import type { AgentAction } from "../../../core/agent-record/events.ts";
import type { Standing } from "../../../core/agent-record/proofs.ts";
import type { ReasonCode } from "../../../core/agents/reasons.ts";
import type { ItemOf } from "../../api/client.ts";
import type { Tone } from "../../ui/bits.tsx";
import { usd } from "../../ui/format.ts";

export type Item = ItemOf<"GET /api/v1/agents/{key_hash}/activity">;
type Ruling = NonNullable<Item["ruling"]>;

export const DECISIONS: Record<Ruling["decision"], { word: string; tone: Tone }> = {
  allow: { word: "Allowed", tone: "good" },
  deny: { word: "Denied", tone: "bad" },
  ask: { word: "Needs approval", tone: "warn" },
};

/** Of the events that are no ruling. */
export const EVENTS: Partial<Record<AgentAction, string>> = {
  "action.reported": "Reported an outcome",
  "approval.requested": "Asked for an approval",
  "approval.approved": "Its request was approved",
  "approval.denied": "Its request was denied",
  "approval.used": "Used an approval",
  "agent.rulebook_saved": "Its rulebook was saved",
  "agent.rulebook_removed": "Its rulebook was removed",
  "agent.edited": "Its settings were changed",
  "agent.stopped": "It was stopped",
  "agent.resumed": "It was resumed",
  "agent.fell_quiet": "It fell quiet",
  "session.opened": "Opened a session",
  "session.closed": "A session was closed",
};

export const REASONS: Record<ReasonCode, string> = {
  stopped: "The agent is stopped",
  no_rulebook: "No rulebook",
  model_not_allowed: "Model not allowed",
  lane_not_allowed: "Lane not allowed",
  tool_not_allowed: "Tool not allowed",
  output_over_cap: "Too many output tokens",
  request_over_cap: "Over the cap for one call",
  hour_over_cap: "Over the hourly cap",
  day_over_cap: "Over the daily cap",
  week_over_cap: "Over the weekly cap",
  outside_work_hours: "Outside working hours",
  action_not_allowed: "Action not allowed",
  target_not_allowed: "Target not allowed",
  action_over_cap: "Over the cap for one action",
  actions_day_over_cap: "Over the daily cap on actions",
  actions_hour_over_cap: "Too many actions in an hour",
  "breaker:spend_per_minute_usd": "Spending too fast",
  "breaker:requests_per_minute": "Too many calls in a minute",
  "breaker:denials_per_10_minutes": "Too many denials",
  "breaker:models_per_hour": "Too many models in an hour",
  above_approval_amount: "Above the amount that needs approval",
  action_needs_approval: "This action needs approval",
  cannot_wait: "It could not wait for approval",
  approval_denied: "An approver denied it",
  approval_invalid: "Its approval was not valid",
};

export const CLAIM_FIELDS: Record<keyof Standing, string> = {
  calls: "Calls served",
  active_days: "Days with calls",
  days_under_rulebook: "Days under a rulebook",
  days_without_denial: "Days without a denial",
  days_without_stop: "Days without a stop",
};

export function whatWasAsked(intent: Ruling["intent"]): string {
  if (intent.kind === "call") return `Call to ${intent.models.join(", ")}`;
  const amount = intent.amount_usd === "0" ? "" : ` for ${usd(intent.amount_usd)}`;
  return `Action ${intent.name}${intent.target ? ` on ${intent.target}` : ""}${amount}`;
}

export function whyStopped(cause: string): string {
  if (cause === "owner") return "By hand";
  return cause === "breach" ? "A breach of its rules" : (REASONS[cause as ReasonCode] ?? cause);
}
