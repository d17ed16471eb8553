import * as z from "zod";
import type { KeyState } from "../../core/account/book.ts";
import { keyRoom } from "../../core/account/caps.ts";
import { NO_SPEND, PERIODS, spentIn } from "../../core/account/spend.ts";
import { toppedUpThisWeek } from "../../core/account/top-up.ts";
import { ModelId } from "../../core/catalogue/provider.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { ROLES, SCOPES } from "../../core/keys/permissions.ts";
import type { KeyEdit, KeyOrder } from "../../core/keys/settings.ts";
import { Usd } from "../../core/money/amounts.ts";
import { usdNumber } from "../../core/money/pico.ts";
import { normalRange } from "../../core/net/ranges.ts";
import { ProjectName } from "../../core/projects/name.ts";
import { storedLine } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";
import { givenOnly, usdOrNull, WorkspaceId } from "../shapes.ts";
import { TeamId } from "../teams/shapes.ts";

const LATEST_EXPIRY = Date.UTC(9999, 0);
const PerMinute = z.int().positive().max(1_000_000_000).nullable();

const MAX_ALLOWED_IPS = 32;

const Range = z
  .string()
  .max(60)
  .transform((text, context) => {
    const range = normalRange(text);
    if (range !== null) return range;
    context.addIssue({
      code: "custom",
      message: "must be an IP address or a CIDR range, such as 203.0.113.0/24",
    });
    return z.NEVER;
  });

const PositiveUsd = Usd.refine((pico) => pico > 0n, "must be more than 0");

const TopUp = z
  .strictObject({ below_usd: PositiveUsd, add_usd: PositiveUsd, max_per_week_usd: PositiveUsd })
  .refine((rule) => rule.add_usd <= rule.max_per_week_usd, {
    path: ["add_usd"],
    error: "must not be more than max_per_week_usd",
  })
  .transform((rule) => ({
    belowPico: rule.below_usd,
    addPico: rule.add_usd,
    weeklyMaxPico: rule.max_per_week_usd,
  }));

/** What an owner can set. Null lifts a restriction. */
export const KeyFields = z
  .strictObject({
    name: storedLine(100),
    scope: z.enum(SCOPES),
    limit: Usd.nullable().describe("USD."),
    limit_reset: z.enum(PERIODS).nullable().describe("At midnight UTC; weeks start on Monday."),
    rpm: PerMinute.describe("Requests a minute."),
    tpm: PerMinute.describe("Tokens a minute."),
    allowed_models: z.array(ModelId).min(1).max(200).nullable().describe("Model ids, or `author/*`."),
    expires_at: z.iso
      .datetime({ offset: true, error: "must be a time with a zone, such as 2030-01-31T00:00:00Z" })
      .transform(Date.parse)
      .refine((ms) => ms >= 0 && ms <= LATEST_EXPIRY, "must be between the years 1970 and 9998")
      .nullable(),
    disabled: z.boolean(),
    include_byok_in_limit: z.boolean().describe("Count the list price of calls on your own provider keys."),
    role: z.enum(ROLES).describe("Only for a team's key. Default: agent. Without a scope, it sets that too."),
    project: ProjectName.nullable().describe("The project of a call that has no X-Waybill-Project."),
    allowed_ips: z.array(Range).min(1).max(MAX_ALLOWED_IPS).nullable().describe("Addresses and CIDR ranges."),
    topup: TopUp.nullable().describe("Raises the limit by add_usd when less than below_usd of it is left."),
  })
  .partial();

export const NewKeyFields = KeyFields.required({ name: true }).extend({
  team_id: TeamId.nullish().describe("Default: the team of the key that makes it, if that has one."),
  creator_user_id: storedLine(200).nullish(),
  external: z
    .strictObject({
      user: storedLine(200),
      api_key: z
        .never("cannot be supplied, because a key carries its account's id. Use the key in the reply")
        .optional(),
    })
    .optional(),
  workspace_id: WorkspaceId,
});

export const KEY_SETTINGS: Grant = {
  class: "setting",
  use: "Sets a key's name, scope, team and limits.",
  kept: "All of it, in api_keys and Account.keys.",
};

export function toEdit(fields: Partial<z.output<typeof NewKeyFields>>): KeyEdit {
  const { name, scope, role, project, rpm, tpm, disabled } = fields;
  const edit: KeyEdit = {
    name,
    scope,
    role,
    project,
    allowedIps: fields.allowed_ips,
    topUp: fields.topup,
    rpm,
    tpm,
    disabled,
    limitPico: fields.limit,
    limitReset: fields.limit_reset,
    includeByokInLimit: fields.include_byok_in_limit,
    creatorUserId: fields.creator_user_id,
    externalUser: fields.external?.user,
    allowedModels: fields.allowed_models,
    expiresAt: fields.expires_at,
  };
  return givenOnly(edit);
}

export function toOrder(fields: z.output<typeof NewKeyFields>): KeyOrder {
  return { ...toEdit(fields), name: fields.name, teamId: fields.team_id };
}

export const KeyHash = z.object({ hash: z.string().max(100) });

export const Key = z.object({
  hash: z.string(),
  label: z.string(),
  name: z.string(),
  scope: z.enum(SCOPES),
  is_management_key: z.boolean(),
  disabled: z.boolean(),
  limit: z.number().nullable(),
  limit_reset: z.enum(PERIODS).nullable(),
  limit_remaining: z.number().nullable().describe("After the holds of calls in progress."),
  rpm: z.int().nullable(),
  tpm: z.int().nullable(),
  allowed_models: z.array(z.string()).nullable(),
  allowed_ips: z.array(z.string()).nullable(),
  team_id: z.string().nullable(),
  role: z.enum(ROLES).nullable(),
  member_id: z
    .string()
    .nullable()
    .describe("The member who made it or is signed in with it, or the team's wallet that made it."),
  browser: z.string().nullable().describe("Set only on the key of a signed-in browser."),
  project: z.string().nullable(),
  topup: z
    .object({
      below_usd: z.number(),
      add_usd: z.number(),
      max_per_week_usd: z.number(),
      added_this_week_usd: z.number(),
    })
    .nullable(),
  replaced_by: z
    .string()
    .nullable()
    .describe("The key that it was rotated to, whose settings and usage it shows."),
  parent: z
    .string()
    .nullable()
    .describe("For a session, the key that opened it, whose settings and usage it shows."),
  usage: z.number(),
  usage_daily: z.number(),
  usage_weekly: z.number(),
  usage_monthly: z.number(),
  usage_pico: z.string().describe("`usage`, exactly, in 1e-12 USD."),
  byok_usage: z.number().describe("The list price of calls on the account's own provider keys."),
  byok_usage_daily: z.number(),
  byok_usage_weekly: z.number(),
  byok_usage_monthly: z.number(),
  include_byok_in_limit: z.boolean(),
  creator_user_id: z.string().nullable(),
  external_user: z.string().nullable(),
  workspace_id: z.string().describe("The account's id."),
  expires_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime().nullable(),
});

export const OneKey = z.object({ data: Key });
export const NewKey = OneKey.extend({ key: z.string().describe("The secret. It is shown only here.") });

export function presentKey(key: KeyState, accountId: string): z.input<typeof Key> {
  const { settings, spend, byokSpend = NO_SPEND } = key;
  const now = Date.now();
  return {
    hash: settings.hash,
    label: settings.label,
    name: settings.name,
    scope: settings.scope,
    is_management_key: settings.scope === "account" && settings.teamId === null,
    disabled: settings.disabled,
    limit: usdOrNull(settings.limitPico),
    limit_reset: settings.limitReset,
    limit_remaining: usdOrNull(keyRoom(key, now)),
    rpm: settings.rpm,
    tpm: settings.tpm,
    allowed_models: settings.allowedModels,
    allowed_ips: settings.allowedIps,
    team_id: settings.teamId,
    role: settings.role,
    member_id: settings.memberId,
    browser: settings.browser,
    project: settings.project,
    topup: settings.topUp && {
      below_usd: usdNumber(settings.topUp.belowPico),
      add_usd: usdNumber(settings.topUp.addPico),
      max_per_week_usd: usdNumber(settings.topUp.weeklyMaxPico),
      added_this_week_usd: usdNumber(toppedUpThisWeek(key, now)),
    },
    replaced_by: settings.parent ? null : settings.replacedBy,
    parent: settings.parent,
    usage: usdNumber(spend.totalPico),
    usage_daily: usdNumber(spentIn(spend, "daily", now)),
    usage_weekly: usdNumber(spentIn(spend, "weekly", now)),
    usage_monthly: usdNumber(spentIn(spend, "monthly", now)),
    usage_pico: spend.totalPico.toString(),
    byok_usage: usdNumber(byokSpend.totalPico),
    byok_usage_daily: usdNumber(spentIn(byokSpend, "daily", now)),
    byok_usage_weekly: usdNumber(spentIn(byokSpend, "weekly", now)),
    byok_usage_monthly: usdNumber(spentIn(byokSpend, "monthly", now)),
    include_byok_in_limit: settings.includeByokInLimit,
    creator_user_id: settings.creatorUserId,
    external_user: settings.externalUser,
    workspace_id: accountId,
    expires_at: isoTime(settings.expiresAt),
    created_at: isoTime(settings.createdAt),
    updated_at: isoTime(settings.updatedAt),
  };
}
