import { index, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { hex, instant } from "./columns.ts";

export const WALLET_ROLES = ["owner", "linked", "team"] as const;

export const wallets = pgTable(
  "wallets",
  {
    wallet: hex("wallet").primaryKey(),
    accountId: text("account_id").notNull(),
    role: text("role", { enum: WALLET_ROLES }).notNull(),
    teamId: text("team_id"),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    index("wallets_by_account").on(table.accountId),
    uniqueIndex("wallets_one_a_team").on(table.teamId),
  ],
);

export const walletsDeclaration = declareTable(wallets, {
  holds: "Which account each wallet's money goes to. It joins an account to public transfers on the chain.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "a linked wallet is unlinked" }],
  columns: {
    wallet: field("identifier", "The wallet's address on the chain."),
    accountId: field("identifier", "The account."),
    role: field(
      "code",
      "Whether the account is the wallet's own, or the wallet is linked to it or to one of its teams.",
    ),
    teamId: field("identifier", "That team."),
    createdAt: field("time", "When the wallet was first seen, or proved."),
  },
});
