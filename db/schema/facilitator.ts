import { sql } from "drizzle-orm";
import { boolean, index, jsonb, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { SCOPE } from "./chain.ts";
import { hex, instant, pico } from "./columns.ts";

/** A removed row stays, so that its seller cannot list the URL again, while another can. */
export const listings = pgTable(
  "listings",
  {
    id: text("id").primaryKey(),
    scope: text("scope").notNull(),
    payTo: hex("pay_to").notNull(),
    resource: text("resource").notNull(),
    pricePico: pico("price_pico").notNull(),
    description: text("description").notNull(),
    outputSchema: text("output_schema").notNull(),
    tags: jsonb("tags").$type<string[]>().notNull(),
    isListed: boolean("is_listed").notNull(),
    isRemoved: boolean("is_removed").notNull().default(false),
    signature: hex("signature").notNull(),
    issuedAt: instant("issued_at").notNull(),
    createdAt: instant("created_at").notNull(),
    updatedAt: instant("updated_at").notNull(),
  },
  (table) => [
    uniqueIndex("listings_one_owner").on(table.scope, table.resource).where(sql`not ${table.isRemoved}`),
    index("listings_by_seller").on(table.payTo),
    index("listings_in_order").on(table.createdAt, table.id),
  ],
);

const review = "A seller signs it for anyone to read. It is no part of a call.";

export const listingsDeclaration = declareTable(listings, {
  holds: "What sellers have listed with the facilitator, for anyone to find.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "its seller signs a later one" }],
  columns: {
    id: field("hash", "A digest of the seller and the URL."),
    scope: SCOPE,
    payTo: field("identifier", "The wallet that is paid, and that signed it."),
    resource: field("caller_setting", "The URL that is for sale."),
    pricePico: field("amount", "The price that the seller states."),
    description: field("caller_setting", "What is for sale.", { review }),
    outputSchema: field("caller_setting", "A JSON Schema of what the URL gives.", { review }),
    tags: field("caller_setting", "Up to ten words to find it by.", { review }),
    isListed: field("code", "Whether the seller wants it shown."),
    isRemoved: field("code", "Whether the operator has removed it."),
    signature: field("caller_setting", "The seller's signature of it."),
    issuedAt: field("time", "When the seller says that it was signed."),
    createdAt: field("time", "When the URL was first listed."),
    updatedAt: field("time", "When it was last replaced."),
  },
});
