import * as z from "zod";
import { BaseUrl, ModelId, ProviderId } from "../catalogue/provider.ts";
import { storedText } from "../text.ts";
import { DAY_MS, HOUR_MS, parseDuration } from "../time.ts";
import { DEFAULT_THREAD_TTL_MS } from "./limits.ts";
import { Trigger } from "./triggers.ts";

export const CourierId = ProviderId;

const SLACK_API_URL = "https://slack.com/api";

const Secret = z
  .string()
  .trim()
  .regex(/^[!-~]{1,8000}$/, "must be ASCII characters, without spaces");

export const PersonId = z
  .string()
  .regex(/^[UW][\w-]{1,40}$/, "must be a Slack member's id, such as U0123ABCD");

const ChannelId = z
  .string()
  .regex(/^[CG][A-Z0-9][\w-]{0,40}$/, "must be a Slack channel's id, such as C0123ABCD, and not its name");

function duration(leastMs: number, mostMs: number, inWords: string) {
  const message = `must be a duration from ${inWords}`;
  return z.string(message).refine((text) => {
    const ms = parseDuration(text);
    return ms !== null && ms >= leastMs && ms <= mostMs;
  }, message);
}

/** For a duration that its schema has checked. */
export const msOf = (text: string) => parseDuration(text) ?? 0;

export const ConnectionSpec = z.strictObject({
  platform: z.literal("slack"),
  bot_token: Secret.optional().describe("Left out, the stored one stays, unless api_url changes."),
  signing_secret: Secret.optional().describe("Left out, the stored one stays."),
  api_url: BaseUrl.default(SLACK_API_URL),
});
export type ConnectionSpec = z.output<typeof ConnectionSpec>;

const A2aAgent = z.strictObject({
  kind: z.literal("a2a"),
  url: BaseUrl.describe("The agent's base URL, or that of its card."),
});

const ModelAgent = z.strictObject({
  kind: z.literal("model"),
  model: ModelId.describe("A model, a route or a preset."),
  system: storedText(20_000).optional().describe("It is stored readable. A preset's prompt is sealed."),
  max_tokens: z.int().positive().max(1_000_000).optional(),
});

const AlertLimits = z.strictObject({
  cooldown: duration(0, 30 * DAY_MS, "0s to 30d")
    .default("6h")
    .describe("The least time between two investigations of the same alert."),
  per_minute: z.int().min(1).max(1000).default(10),
  concurrent: z.int().min(1).max(50).default(3),
  per_day: z.int().min(1).max(10_000).default(100).describe("In any 24 hours."),
  digest_after: duration(1000, DAY_MS, "1s to 24h")
    .default("10m")
    .describe("How long suppressed alerts are gathered for one digest."),
});
export type AlertLimits = z.output<typeof AlertLimits>;

const BindingSettings = z.strictObject({
  connection: CourierId,
  channel: ChannelId,
  output: z.enum(["live", "final"]).default("live"),
  thread_replies: z.enum(["all", "mention"]).default("all"),
  thread_ttl: duration(HOUR_MS, 3650 * DAY_MS, "1h to 10y")
    .default(`${DEFAULT_THREAD_TTL_MS / DAY_MS}d`)
    .describe("A thread expires when it has been idle for this long."),
  mentions_per_minute: z
    .int()
    .min(1)
    .max(1000)
    .default(10)
    .describe("A person's. The channel has six times it."),
  approvers: z
    .array(PersonId)
    .min(1, "must name someone. To let any member answer, leave it out")
    .max(100)
    .optional()
    .describe("Who may answer the agent. Default: any member."),
  feedback: z.boolean().default(true).describe("Whether answers can be rated. An investigation always can."),
  triggers: z.array(Trigger).max(20).default([]),
  alerts: AlertLimits.prefault({}),
});

export const BindingSpec = BindingSettings.extend({
  agent: z.discriminatedUnion("kind", [
    A2aAgent.extend({
      token: Secret.nullish().describe("A bearer token. Left out, the stored one stays, unless url changes."),
    }),
    ModelAgent.extend({
      api_key: Secret.optional().describe("Only its hash is kept. Left out, the earlier key stays."),
    }),
  ]),
});
export type BindingSpec = z.output<typeof BindingSpec>;

export const StoredBinding = BindingSettings.extend({
  agent: z.discriminatedUnion("kind", [
    A2aAgent,
    ModelAgent.extend({ account_id: z.string(), key_hash: z.string() }),
  ]),
});
export type StoredBinding = z.output<typeof StoredBinding>;

/** What a vote is counted under. */
export function agentName({ agent }: StoredBinding): string {
  return agent.kind === "model" ? agent.model : agent.url.replace(/^\w+:\/\//, "");
}

/** A session whose binding has gone is kept as long as any, in case the binding comes back. */
export function threadTtlMs(binding: StoredBinding | null, all: StoredBinding[]): number {
  if (binding) return msOf(binding.thread_ttl);
  return Math.max(DEFAULT_THREAD_TTL_MS, ...all.map(({ thread_ttl }) => msOf(thread_ttl)));
}
