import * as z from "zod";
import type { ActionIntent, Intent } from "../../core/agents/intent.ts";
import { Label, Rulebook } from "../../core/agents/rulebook.ts";
import { AGENT_STATES, type AgentView } from "../../core/agents/view.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { Usd } from "../../core/money/amounts.ts";
import { formatUsd, usdNumber } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { usdOrNull } from "../shapes.ts";

export const AGENTS = "/api/v1/agents";
export const AGENT = `${AGENTS}/{key_hash}`;

export const AgentParam = z.object({
  key_hash: z.string().max(100).describe("To read, an agent may say `me`."),
});

export const Sha256 = z
  .string()
  .regex(/^(sha256:|0x)?[0-9a-f]{64}$/i, "must be a SHA-256, as 64 hex digits")
  .transform((text) => text.slice(-64).toLowerCase());

export const RULES: Grant = {
  class: "setting",
  use: "Sets the rules of an agent, or of a playbook and its followers.",
  kept: "All of it, in agents or playbooks, in rulebook_versions, and in the account's object.",
};

const Window = z.object({ spent_usd: z.number(), cap_usd: z.number().nullable() });

export const Agent = z.object({
  key_hash: z.string().describe("Of its newest key."),
  name: z.string(),
  label: z.string(),
  team_id: z.string().nullable(),
  state: z.enum(AGENT_STATES),
  policy: Rulebook.nullable(),
  sha256: z.string().nullable().describe("Of the policy's RFC 8785 form."),
  playbook_id: z.string().nullable(),
  killed: z.boolean(),
  stop: z
    .object({
      at: z.iso.datetime(),
      until: z.iso.datetime().nullable(),
      cause: z.string().describe("owner, breach, or breaker: and the breaker's name."),
      reason: z.string().nullable().describe("Not shown to the agent itself."),
    })
    .nullable(),
  spend: z
    .object({ hour: Window, day: Window, week: Window })
    .partial()
    .describe("Rolling, with the caps as its rung raises them. Empty without a policy."),
  per_request_usd: z.number().nullable(),
  held_usd: z.number(),
  autonomy: z.object({ rung: z.int(), multiplier: z.number(), clean_days: z.int() }).nullable(),
  approvers: z.array(z.string()).nullable(),
  quiet_after_hours: z.int().nullable(),
  active_at: z.iso.datetime().nullable(),
  next_work_at: z.iso.datetime().nullable().describe("Null during working hours."),
  pending_approvals: z.int(),
  open_sessions: z.int(),
});

export const OneAgent = z.object({ data: Agent });

export function presentAgent(view: AgentView): z.input<typeof Agent> {
  const { rules, stop, rung } = view;
  const windows = view.windows.map(({ window, spentPico, capPico }) => [
    window,
    { spent_usd: usdNumber(spentPico), cap_usd: usdOrNull(capPico) },
  ]);
  return {
    key_hash: view.keyHash,
    name: view.name,
    label: view.label,
    team_id: view.teamId,
    state: view.state,
    policy: rules?.rulebook ?? null,
    sha256: rules?.sha256 ?? null,
    playbook_id: view.playbookId,
    killed: stop !== null,
    stop: stop && { ...stop, at: isoTime(stop.at), until: isoTime(stop.until) },
    spend: Object.fromEntries(windows),
    per_request_usd: usdOrNull(view.perRequestPico),
    held_usd: usdNumber(view.heldPico),
    autonomy: rung && { rung: rung.rung, multiplier: rung.multiplier, clean_days: rung.cleanDays },
    approvers: view.approvers,
    quiet_after_hours: view.quietAfterHours,
    active_at: isoTime(view.activeAt),
    next_work_at: isoTime(view.nextWorkAt),
    pending_approvals: view.pendingApprovals,
    open_sessions: view.openSessions,
  };
}

export const ActionFields = z.strictObject({
  name: Label.describe("Such as trade.order or email.send."),
  target: Label.nullish().describe(
    "Such as a symbol, a wallet or a host. It is stored as it is, so send no secret.",
  ),
  amount_usd: Usd.optional(),
  digest: Sha256.nullish().describe(
    "Of the details. Calls that had it as X-Waybill-Decision-Tag are linked.",
  ),
});

export function toAction({ name, target, amount_usd, digest }: z.output<typeof ActionFields>): ActionIntent {
  return {
    kind: "action",
    name,
    target: target ?? null,
    amountPico: amount_usd ?? 0n,
    digest: digest ?? null,
  };
}

const ExactUsd = z.string().describe("An exact decimal.");

export const ShownIntent = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("call"),
    models: z.array(z.string()),
    lane: z.enum(LANES),
    tools: z.array(z.string()).nullable().describe("Null where no rule needed them."),
    max_output_tokens: z.int(),
    max_cost_usd: ExactUsd,
  }),
  z.object({
    kind: z.literal("action"),
    name: z.string(),
    target: z.string().nullable(),
    amount_usd: ExactUsd,
    digest: z.string().nullable(),
  }),
]);

export function presentIntent(intent: Intent): z.input<typeof ShownIntent> {
  if (intent.kind === "action") {
    const { amountPico, ...action } = intent;
    return { ...action, amount_usd: formatUsd(amountPico) };
  }
  const { outputTokens, costPico, ...call } = intent;
  return { ...call, max_output_tokens: outputTokens, max_cost_usd: formatUsd(costPico) };
}
