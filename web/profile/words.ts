import type { RuleKind } from "../../core/agent-record/profile.ts";
import type { Standing } from "../../core/agent-record/proofs.ts";
import { plural } from "../ui/format.ts";

export const RULES_IN_WORDS: Record<RuleKind, string> = {
  models: "A rule on models",
  lanes: "A rule on lanes",
  tools: "A rule on tools",
  caps: "Caps on its calls",
  work_hours: "Working hours",
  approval: "Approval for dear calls",
  breakers: "Circuit breakers",
  actions: "Rules on outside actions",
};

const CLAIMS: Record<keyof Standing, (amount: number) => string> = {
  calls: (amount) => `At least ${plural(amount, "call")} served in 90 days`,
  active_days: (amount) => `Calls on at least ${plural(amount, "day")} in 90`,
  days_under_rulebook: (amount) => `Under a rulebook for the last ${plural(amount, "day")}`,
  days_without_denial: (amount) => `Nothing denied in the last ${plural(amount, "day")}`,
  days_without_stop: (amount) => `Not stopped in the last ${plural(amount, "day")}`,
};

export function claimsInWords(claims: Partial<Standing>): string[] {
  return Object.entries(claims).map(([name, amount]) => CLAIMS[name as keyof Standing](amount));
}
