import { pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { type DeclaredTable, declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";

export const businessDetails = pgTable("business_details", {
  accountId: text("account_id")
    .primaryKey()
    .references(() => accounts.id),
  name: text("name"),
  address: text("address"),
  taxId: text("tax_id"),
  reference: text("reference"),
});

const businessDetailsDeclaration = declareTable(businessDetails, {
  holds: "Who an account's statements are made out to, if its owner has said.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "its owner clears the details" }],
  columns: {
    accountId: field("identifier", "The account."),
    name: field("caller_setting", "The name of the business."),
    address: field("caller_setting", "Its postal address.", {
      review:
        "A postal address of up to 1,000 characters, not a network address. Only the route that saves these details writes it, and never a call.",
    }),
    taxId: field("caller_setting", "Its tax number."),
    reference: field("caller_setting", "Its own reference, such as the number of a purchase order."),
  },
});

export const STATEMENT_TABLES: DeclaredTable[] = [businessDetailsDeclaration];
