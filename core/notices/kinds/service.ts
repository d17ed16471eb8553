import * as z from "zod";
import { formatUsd, parseUsd } from "../../money/pico.ts";
import { dollars, kind, THINGS, Time, Usd, words } from "./kind.ts";

function priceInWords(unit: string, usd: string): string {
  const count = ["request", "image", "search_unit"].includes(unit) ? 1n : 1_000_000n;
  return `$${formatUsd((parseUsd(usd) ?? 0n) * count)}${count === 1n ? "" : "/M"}`;
}

/** News of the gateway, and of what it does for an account in the background. */
export const SERVICE_KINDS = {
  price_change: kind({
    title: "Price change",
    when: "A price moves by 1% or more, for a model that the account has used in the last 30 days.",
    data: z.object({
      model: z.string(),
      provider: z.string(),
      changes: z.array(
        z.object({ unit: z.string(), min_prompt_tokens: z.int().nullable(), old_usd: Usd, new_usd: Usd }),
      ),
    }),
    say({ model, provider, changes }) {
      const each = changes.map(({ unit, min_prompt_tokens: tier, old_usd, new_usd }) => {
        const above = tier === null ? "" : ` above ${tier} tokens`;
        return `${words(unit)}${above} from ${priceInWords(unit, old_usd)} to ${priceInWords(unit, new_usd)}`;
      });
      return `${model} at ${provider}: ${each.join(", ")}.`;
    },
  }),
  model_status: kind({
    title: "Watched model",
    when: "A model that the account watches goes down, or comes back.",
    data: z.object({ model: z.string(), status: z.enum(["down", "up"]) }),
    say: ({ model, status }) => `${model} is ${status === "down" ? "down at every provider" : "back"}.`,
  }),
  schedule_result: kind({
    title: "Scheduled result",
    when: "A schedule's run has its reply.",
    data: z.object({ schedule_id: z.string(), run_id: z.string() }),
    say: ({ schedule_id }, nameOf) => `The schedule ${nameOf(schedule_id)} has a new reply.`,
  }),
  schedule_failure: kind({
    title: "Failed schedule",
    when: "A schedule's run fails.",
    data: z.object({ schedule_id: z.string(), run_id: z.string(), failure: z.string(), paused: z.boolean() }),
    say: ({ schedule_id, failure, paused }, nameOf) =>
      `A run of the schedule ${nameOf(schedule_id)} failed: ${words(failure)}.${paused ? " It is now paused." : ""}`,
  }),
  incident: kind({
    title: "Incident",
    when: "The gateway's operator reports an incident, or news of one.",
    isOptIn: true,
    data: z.object({
      incident_id: z.string(),
      update_number: z.int(),
      status: z.string(),
      impact: z.string(),
    }),
    say: ({ status, impact }) => `An incident's status is now ${words(status)}. Impact: ${words(impact)}.`,
  }),
  weekly_summary: kind({
    title: "Weekly summary",
    when: "A week in which the account made calls has ended.",
    isOptIn: true,
    data: z.object({
      period_start: Time,
      calls: z.int(),
      failed_calls: z.int(),
      tokens: z.int(),
      spent_usd: Usd,
      week_before_usd: Usd,
      top_models: z.array(z.object({ model: z.string(), calls: z.int(), spent_usd: Usd })),
    }),
    say: ({ period_start, calls, failed_calls, spent_usd, week_before_usd, top_models }) =>
      `The week from ${period_start.slice(0, 10)}: ${calls} ${calls === 1 ? "call" : "calls"} (${failed_calls} failed) for ${dollars(spent_usd)}, against ${dollars(week_before_usd)} the week before. Most went on ${top_models[0]?.model}.`,
  }),
  delivery_failure: kind({
    title: "Failing webhook",
    when: "A webhook or a Telegram chat fails a notice's last attempt, or answers 410 or blocks the bot.",
    isInboxOnly: true,
    data: z.object({ channel: z.string(), destination_id: z.string(), disabled: z.boolean() }),
    say: ({ channel, destination_id, disabled }, nameOf) =>
      `The ${THINGS[channel] ?? channel} ${nameOf(destination_id)} ${disabled ? "said that it is gone, and is now switched off" : "failed every attempt at a notice"}.`,
  }),
};
