import { sql } from "drizzle-orm";
import { boolean, index, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import { PERIODS } from "../../core/account/spend.ts";
import { field } from "../../core/inventory/declarations.ts";
import { ROLES, SCOPES } from "../../core/keys/permissions.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

/** The record of the keys that Account objects hold. Nothing is admitted on this table's word. */
export const apiKeys = pgTable(
  "api_keys",
  {
    hash: text("hash").primaryKey(),
    accountId: text("account_id")
      .notNull()
      .references(() => accounts.id),
    seq: wholeNumber("seq").notNull(),
    label: text("label").notNull(),
    name: text("name"),
    scope: text("scope", { enum: SCOPES }).notNull(),
    limitPico: pico("limit_pico"),
    limitReset: text("limit_reset", { enum: PERIODS }),
    includeByokInLimit: boolean("include_byok_in_limit").notNull().default(false),
    rpm: wholeNumber("rpm"),
    tpm: wholeNumber("tpm"),
    allowedModels: jsonb("allowed_models").$type<string[]>(),
    expiresAt: instant("expires_at"),
    disabled: boolean("disabled").notNull(),
    creatorUserId: text("creator_user_id"),
    externalUser: text("external_user"),
    createdAt: instant("created_at").notNull(),
    updatedAt: instant("updated_at"),
    deletedAt: instant("deleted_at"),
    teamId: text("team_id"),
    role: text("role", { enum: ROLES }),
    memberId: text("member_id"),
    browser: text("browser"),
    project: text("project"),
    allowedIps: jsonb("allowed_ips").$type<string[]>(),
    topUpBelowPico: pico("top_up_below_pico"),
    topUpAddPico: pico("top_up_add_pico"),
    topUpWeeklyMaxPico: pico("top_up_weekly_max_pico"),
    toppedUpPico: pico("topped_up_pico").notNull().default(sql`0`),
    toppedUpAt: instant("topped_up_at"),
    line: text("line"),
    replacedBy: text("replaced_by"),
    parent: text("parent"),
    metadata: text("metadata"),
  },
  (table) => [
    index("api_keys_by_account").on(table.accountId),
    index("api_keys_by_line").on(table.line).where(sql`${table.line} is not null`),
    index("api_keys_by_team").on(table.teamId).where(sql`${table.teamId} is not null`),
    index("api_keys_to_empty").on(table.deletedAt).where(sql`${table.deletedAt} is not null`),
  ],
);

export const apiKeysDeclaration = declareTable(apiKeys, {
  holds: "The API keys' settings. A key itself is never stored.",
  grain: "unrelated",
  retention: [
    { kind: "keep" },
    {
      kind: "empty",
      columns: [
        apiKeys.name,
        apiKeys.allowedModels,
        apiKeys.creatorUserId,
        apiKeys.externalUser,
        apiKeys.browser,
        apiKeys.project,
        apiKeys.allowedIps,
        apiKeys.metadata,
      ],
      from: apiKeys.deletedAt,
      after: 30 * DAY_MS,
    },
  ],
  columns: {
    hash: field("hash", "The SHA-256 of the key."),
    accountId: field("identifier", "The account that owns the key."),
    seq: field("count", "The place of the key's last edit among the account's changes."),
    label: field("identifier", "The key's prefix and last four characters."),
    name: field("caller_setting", "The name that its owner gave the key."),
    scope: field("code", "What the key may do."),
    limitPico: field("amount", "The most that the key may spend."),
    limitReset: field("code", "How often that limit starts again."),
    includeByokInLimit: field("code", "Whether use of the account's own provider keys counts toward it."),
    rpm: field("count", "The most requests that it may make in a minute."),
    tpm: field("count", "The most tokens that it may use in a minute."),
    allowedModels: field("caller_setting", "The models that it may call.", {
      review:
        "A list of up to 200 model ids without spaces, written only by the routes that manage keys and never by a call.",
    }),
    expiresAt: field("time", "When the key stops working."),
    disabled: field("code", "Whether the key is switched off."),
    creatorUserId: field("caller_setting", "Its owner's id for whoever made the key, if given."),
    externalUser: field("caller_setting", "Its owner's id for whoever uses the key, if given."),
    createdAt: field("time", "When the key was made."),
    updatedAt: field("time", "When the key was last edited."),
    deletedAt: field("time", "When the key was revoked for good."),
    teamId: field("identifier", "The team that it belongs to, if any."),
    role: field("code", "Its role in that team."),
    memberId: field(
      "identifier",
      "The member who signed in with it, or the member or team's wallet that made it.",
    ),
    browser: field("code", "For a sign-in, the family of the browser and of its system, from fixed lists."),
    project: field("caller_setting", "The project of its calls that name none."),
    allowedIps: field("caller_setting", "The addresses and ranges from which its owner lets it be used.", {
      review:
        "Up to 32, written only by the routes that manage keys. The address of a request is compared with them in memory, and never written here.",
    }),
    topUpBelowPico: field("amount", "How little of its limit is left when that is raised."),
    topUpAddPico: field("amount", "How much is added then."),
    topUpWeeklyMaxPico: field("amount", "The most that may be added in a week."),
    toppedUpPico: field("amount", "What was added in the week of the last top-up.", { grain: "summed" }),
    toppedUpAt: field("time", "When the last top-up was.", { grain: "summed" }),
    line: field(
      "hash",
      "For a key that replaced another, or a session, the SHA-256 of the first in the line.",
    ),
    replacedBy: field("hash", "The SHA-256 of the key that replaced it."),
    parent: field("hash", "For a session, the SHA-256 of the key that opened it."),
    metadata: field("caller_setting", "The labels that a session was opened with, up to 2,048 characters."),
  },
});
