import type { Rulebook } from "./rulebook.ts";

interface Template {
  id: string;
  name: string;
  summary: string;
  rulebook: Rulebook;
}

/**
 * Rulebooks to start from. None names a model, since each gateway has its own. Caps go by worst cases, and a
 * large model's is near $4 for a call without `max_tokens`, so each leaves room for four such calls at once.
 */
export const TEMPLATES: Template[] = [
  {
    id: "coding",
    name: "Coding agent",
    summary:
      "Works at any hour within a daily budget, and is stopped if it runs away. It takes no outside action.",
    rulebook: {
      caps: { per_hour_usd: 20, per_day_usd: 50, per_week_usd: 200 },
      breakers: { spend_per_minute_usd: 5, requests_per_minute: 120, denials_per_10_minutes: 20 },
      actions: { allow: [] },
    },
  },
  {
    id: "research",
    name: "Research assistant",
    summary: "Starts on a small budget, asks before a dear call, and earns more room with each clean week.",
    rulebook: {
      caps: { per_day_usd: 15, per_week_usd: 40 },
      approval: { above_usd: 5 },
      breakers: { requests_per_minute: 60, models_per_hour: 5 },
      actions: { allow: [] },
      autonomy: {
        rungs: [
          { after_days: 7, multiplier: 2 },
          { after_days: 14, multiplier: 3 },
        ],
      },
    },
  },
  {
    id: "operator",
    name: "Agent that acts",
    summary: "Asks before a large action or outside office hours, and is stopped at its first breach.",
    rulebook: {
      caps: { per_day_usd: 25 },
      work_hours: {
        time_zone: "UTC",
        days: ["mon", "tue", "wed", "thu", "fri"],
        start: "09:00",
        end: "17:00",
        outside: "ask",
      },
      actions: { per_action_usd: 500, per_day_usd: 1000, per_hour: 30, ask_above_usd: 50 },
      on_breach: "kill",
    },
  },
];
