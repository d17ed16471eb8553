import { sql } from "drizzle-orm";
import { index, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

/** The record of the budgets that Account objects hold. */
export const projectBudgets = pgTable(
  "project_budgets",
  {
    accountId: text("account_id")
      .notNull()
      .references(() => accounts.id),
    name: text("name").notNull(),
    seq: wholeNumber("seq").notNull(),
    budgetPico: pico("budget_pico"),
    deletedAt: instant("deleted_at"),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.name] }),
    index("project_budgets_deleted").on(table.deletedAt).where(sql`${table.deletedAt} is not null`),
  ],
);

export const projectBudgetsDeclaration = declareTable(projectBudgets, {
  holds: "The monthly budgets of projects.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: projectBudgets.deletedAt, after: 30 * DAY_MS }],
  columns: {
    accountId: field("identifier", "The account that set the budget."),
    name: field("caller_setting", "The project's name."),
    seq: field("count", "The place of the budget's last change among the account's changes."),
    budgetPico: field("amount", "The most that the project may be charged in a UTC month."),
    deletedAt: field("time", "When the budget was removed."),
  },
});
