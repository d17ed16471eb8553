import { sql } from "drizzle-orm";
import { index, pgTable, text } from "drizzle-orm/pg-core";
import { PERIODS } from "../../core/account/spend.ts";
import { field } from "../../core/inventory/declarations.ts";
import { MEMBER_ROLES } from "../../core/keys/permissions.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

// Like api_keys, these are the record of what Account objects hold. Nothing is decided on their word.

/** A row outlives its subject for a while, so that a shipment that comes twice cannot bring it back. */
const AFTERLIFE_MS = 30 * DAY_MS;

const mirrored = () => ({
  id: text("id").primaryKey(),
  accountId: text("account_id")
    .notNull()
    .references(() => accounts.id),
  seq: wholeNumber("seq").notNull(),
  name: text("name").notNull(),
  createdAt: instant("created_at").notNull(),
  deletedAt: instant("deleted_at"),
});

const MIRRORED = {
  id: field("identifier", "A random id."),
  accountId: field("identifier", "The account that owns the team."),
  seq: field("count", "The place of the row's last change among the account's changes."),
};

export const teams = pgTable(
  "teams",
  { ...mirrored(), budgetPico: pico("budget_pico"), budgetReset: text("budget_reset", { enum: PERIODS }) },
  (table) => [
    index("teams_by_account").on(table.accountId),
    index("teams_deleted").on(table.deletedAt).where(sql`${table.deletedAt} is not null`),
  ],
);

const teamsDeclaration = declareTable(teams, {
  holds: "Each account's teams.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: teams.deletedAt, after: AFTERLIFE_MS }],
  columns: {
    ...MIRRORED,
    name: field("caller_setting", "The name that the account gave the team."),
    createdAt: field("time", "When the team was made."),
    deletedAt: field("time", "When it was deleted."),
    budgetPico: field("amount", "The most that its keys may be charged, together."),
    budgetReset: field("code", "How often that budget starts again."),
  },
});

export const teamMembers = pgTable(
  "team_members",
  {
    ...mirrored(),
    teamId: text("team_id").notNull(),
    role: text("role", { enum: MEMBER_ROLES }).notNull(),
    credentialId: text("credential_id").notNull(),
    publicKey: text("public_key").notNull(),
    signCount: wholeNumber("sign_count").notNull(),
    signedInAt: instant("signed_in_at").notNull(),
  },
  (table) => [
    index("team_members_by_account").on(table.accountId),
    index("team_members_deleted").on(table.deletedAt).where(sql`${table.deletedAt} is not null`),
  ],
);

const teamMembersDeclaration = declareTable(teamMembers, {
  holds: "The people who sign in to a team with a passkey. There is no email, and nothing about the device.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: teamMembers.deletedAt, after: AFTERLIFE_MS }],
  columns: {
    ...MIRRORED,
    name: field("caller_setting", "What the team calls the member, which may be a person's name."),
    createdAt: field("time", "When the member joined."),
    deletedAt: field("time", "When the member was removed."),
    teamId: field("identifier", "The team."),
    role: field("code", "Owner, admin, dev or viewer."),
    credentialId: field("identifier", "The id that the authenticator gave the passkey."),
    publicKey: field(
      "identifier",
      "The passkey's public key, which can check a signature and cannot make one.",
    ),
    signCount: field("count", "The passkey's own counter, by which a copy of it is noticed."),
    signedInAt: field("time", "When the member last signed in."),
  },
});

export const teamInvites = pgTable(
  "team_invites",
  {
    ...mirrored(),
    teamId: text("team_id").notNull(),
    role: text("role", { enum: MEMBER_ROLES }).notNull(),
    codeHash: text("code_hash").notNull(),
    invitedBy: text("invited_by").notNull(),
    expiresAt: instant("expires_at").notNull(),
  },
  (table) => [
    index("team_invites_by_account").on(table.accountId),
    index("team_invites_by_expiry").on(table.expiresAt),
  ],
);

const teamInvitesDeclaration = declareTable(teamInvites, {
  holds: "Invites to join a team. An invite's code is never stored.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: teamInvites.expiresAt, after: DAY_MS }],
  columns: {
    ...MIRRORED,
    name: field("caller_setting", "What the team will call the member."),
    createdAt: field("time", "When the invite was made."),
    deletedAt: field("time", "When it was used or withdrawn."),
    teamId: field("identifier", "The team."),
    role: field("code", "The role that it grants."),
    codeHash: field("hash", "The SHA-256 of its code."),
    invitedBy: field("identifier", "The member who made it, or the SHA-256 of the key that did."),
    expiresAt: field("time", "When it stops working."),
  },
});

export const TEAM_TABLES = [teamsDeclaration, teamMembersDeclaration, teamInvitesDeclaration];
