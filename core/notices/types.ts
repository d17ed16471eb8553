import * as z from "zod";
import { PERIODS } from "../account/spend.ts";
import { formatUsd, parseUsd } from "../money/pico.ts";
import { REFUND_CAUSES } from "../refunds/causes.ts";
import { REFUND_RULES } from "../refunds/rules.ts";

/** Gives what its owner calls a key, a team or a member, for its id. */
export type NameOf = (id: string) => string;

interface NoticeKind<Data extends z.ZodObject> {
  title: string;
  /** When it is raised. */
  when: string;
  /** Ids, codes and numbers only. It is stored, and sent to other parties. Fields may be added, and never changed. */
  data: Data;
  say(data: z.output<Data>, nameOf: NameOf): string;
  /** Off on every channel until the account asks for it. */
  isOptIn?: true;
  /** It is about a channel, so it goes to none but the inbox. */
  isInboxOnly?: true;
  /** It would be of no use after quiet hours, so it does not wait for their end. */
  isUrgent?: true;
}

const kind = <Data extends z.ZodObject>(declared: NoticeKind<Data>) => declared;

const Usd = z.string().describe("An exact decimal.");
const Time = z.string().describe("ISO 8601.");
const ALERTED = { alert_id: z.string(), key_hash: z.string().nullable(), team_id: z.string().nullable() };

const ASKED = {
  approval_id: z.string(),
  key_hash: z.string(),
  models: z.array(z.string()).describe("Empty for an action."),
  action: z.string().nullable(),
  max_usd: Usd,
  reasons: z.array(z.string()),
  expires_at: Time,
};

function wishOf({
  models,
  action,
  max_usd,
}: {
  models: string[];
  action: string | null;
  max_usd: string;
}): string {
  return action ? `take the action ${action}, for $${max_usd}` : `call ${models[0]}, for up to $${max_usd}`;
}

function spender(about: { key_hash: string | null; team_id: string | null }, nameOf: NameOf): string {
  if (about.key_hash) return `The key ${nameOf(about.key_hash)}`;
  return about.team_id ? `The team ${nameOf(about.team_id)}` : "The account";
}

/** To the cent, unless it is less than a dollar. */
function dollars(usd: string): string {
  const [whole, fraction = ""] = usd.split(".");
  return `$${whole}.${(whole === "0" ? fraction : fraction.slice(0, 2)).padEnd(2, "0")}`;
}

function priceInWords(unit: string, usd: string): string {
  const count = ["request", "image", "search_unit"].includes(unit) ? 1n : 1_000_000n;
  return `$${formatUsd((parseUsd(usd) ?? 0n) * count)}${count === 1n ? "" : "/M"}`;
}

const words = (code: string) => code.replaceAll("_", " ").replaceAll(".", ": ");

/** Such as "was created" or "had its secret rotated", for the second half of an audit action. */
function deedInWords(deed: string): string {
  if (deed === "joined" || deed === "signed_in") return words(deed);
  return `${/_(set|\w+ed)$/.test(deed) ? "had its" : "was"} ${words(deed)}`;
}

const THINGS: Record<string, string> = { byok: "provider key", telegram: "Telegram chat" };

const SKIPS: Record<string, string> = {
  weekly_maximum: "it would pass its weekly maximum",
  balance: "the balance does not cover it",
  team_budget: "its team's budget does not cover it",
};

/** Every type of notice. Preferences, webhooks, the API reference and the console all follow from this. */
export const NOTICE_KINDS = {
  spend_threshold: kind({
    title: "Spend threshold",
    when: "Spending in a day, a week or a month reaches an alert's amount.",
    data: z.object({
      ...ALERTED,
      window: z.enum(["day", "week", "month"]),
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
  deposit: kind({
    title: "Deposit",
    when: "A deposit is credited, or a reorganisation of the chain takes a deposit or a payment back.",
    data: z.object({ deposit_id: z.string(), status: z.enum(["credited", "reversed"]), amount_usd: Usd }),
    say: ({ status, amount_usd }) =>
      status === "credited"
        ? `${dollars(amount_usd)} was credited from a deposit.`
        : `${dollars(amount_usd)} was taken back, since the transfer that it came from is no longer on the chain.`,
  }),
  refund: kind({
    title: "Refund",
    when: "A call meets a make-good rule, and is refunded.",
    data: z.object({
      refund_id: z.string(),
      call_id: z.string(),
      rule: z.enum(REFUND_RULES),
      amount_usd: Usd,
      to: z.enum(["balance", "wallet"]),
    }),
    say: ({ call_id, rule, amount_usd, to }) =>
      `${dollars(amount_usd)} is refunded to the ${to} for the call ${call_id}: ${REFUND_CAUSES[rule]}.`,
  }),
  payout: kind({
    title: "Withdrawal ended",
    when: "A withdrawal, or a refund to a wallet, is final on the chain, or has gone back to the balance.",
    data: z.object({
      payout_id: z.string(),
      status: z.enum(["paid", "failed", "cancelled"]),
      amount_usd: Usd,
    }),
    say: ({ status, amount_usd }) =>
      status === "paid"
        ? `${dollars(amount_usd)} has reached the wallet.`
        : `A payout of ${dollars(amount_usd)} ${status === "failed" ? "failed" : "was cancelled"}, and is back in the balance.`,
  }),
  security: kind({
    title: "Security change",
    when: "A key, a rulebook, a team, a member, an invite, a provider key, a webhook, a Telegram link, a wallet or these settings change, someone signs in, or a withdrawal is asked for.",
    data: z.object({
      action: z.string().describe("As in the audit log, such as key.created."),
      actor: z.string(),
      subject: z.string(),
      team_id: z.string().nullable(),
      changed: z.array(z.string()).describe("The names of the settings that an edit changed."),
    }),
    say({ action, actor, subject, changed }, nameOf) {
      const [thing = "", deed = ""] = action.split(".");
      // A wallet signs in and out as a member does.
      const noun = thing === "member" && subject.startsWith("0x") ? "wallet" : (THINGS[thing] ?? thing);
      const what = thing === "notices" ? "account" : `${noun} ${nameOf(subject)}`;
      const fields = changed.length > 0 ? ` (${changed.map(words).join(", ")})` : "";
      const who = actor === subject ? "" : ` by ${actor === "operator" ? "the operator" : nameOf(actor)}`;
      return `The ${what} ${deedInWords(deed)}${who}${fields}.`;
    },
  }),
  approval_requested: kind({
    title: "Approval wanted",
    when: "An agent's rulebook asks for an approval.",
    isUrgent: true,
    data: z.object(ASKED),
    say: (data, nameOf) => `The agent ${nameOf(data.key_hash)} asks to ${wishOf(data)}.`,
  }),
  approval_reminder: kind({
    title: "Approval reminder",
    when: "An approval has waited ten of its 15 minutes.",
    isUrgent: true,
    data: z.object(ASKED),
    say: (data, nameOf) => `The agent ${nameOf(data.key_hash)} is still waiting to ${wishOf(data)}.`,
  }),
  approval_decided: kind({
    title: "Approval decided",
    when: "An approver approves or denies an agent's request.",
    isUrgent: true,
    data: z.object({
      approval_id: z.string(),
      key_hash: z.string(),
      status: z.enum(["approved", "denied"]),
      actor: z.string(),
    }),
    say: ({ key_hash, status, actor }, nameOf) =>
      `A request of the agent ${nameOf(key_hash)} was ${status} by ${nameOf(actor)}.`,
  }),
  agent_stopped: kind({
    title: "Agent stopped",
    when: "An agent is stopped, by its owner or by its rulebook.",
    data: z.object({
      key_hash: z.string(),
      cause: z.string().describe("owner, breach, or breaker: and the breaker's name."),
      actor: z.string(),
      until: Time.nullable(),
    }),
    say({ key_hash, cause, actor, until }, nameOf) {
      const by = cause === "owner" ? nameOf(actor) : `its rulebook (${words(cause).replace(":", ": ")})`;
      return `The agent ${nameOf(key_hash)} was stopped by ${by}${until ? `, until ${until}` : ""}.`;
    },
  }),
  agent_quiet: kind({
    title: "Quiet agent",
    when: "An agent has asked for nothing for as long as its quiet_after_hours.",
    data: z.object({ key_hash: z.string(), active_at: Time }),
    say: ({ key_hash, active_at }, nameOf) =>
      `The agent ${nameOf(key_hash)} has been quiet since ${active_at}.`,
  }),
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

export type NoticeType = keyof typeof NOTICE_KINDS;
export const NOTICE_TYPES = Object.keys(NOTICE_KINDS) as [NoticeType, ...NoticeType[]];
export type DataOf<Type extends NoticeType> = z.output<(typeof NOTICE_KINDS)[Type]["data"]>;

export function kindOf(type: NoticeType): NoticeKind<z.ZodObject> {
  return NOTICE_KINDS[type] as NoticeKind<z.ZodObject>;
}
