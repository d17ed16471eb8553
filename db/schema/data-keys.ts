import { index, pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant } from "./columns.ts";

/** These never enter an object's storage, which can be restored for 30 days after a deletion. */
export const dataKeys = pgTable(
  "data_keys",
  {
    id: text("id").primaryKey(),
    sealedKey: text("sealed_key").notNull(),
    createdAt: instant("created_at").notNull(),
    expiresAt: instant("expires_at"),
  },
  (table) => [index("data_keys_by_expiry").on(table.expiresAt)],
);

export const dataKeysDeclaration = declareTable(dataKeys, {
  holds:
    "The key to the content of each batch, schedule, courier thread and call paid with x402. Once its row is gone, no copy of that content can be opened.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: dataKeys.expiresAt, after: 0 }],
  columns: {
    id: field(
      "identifier",
      "The id of the file, batch, schedule, thread or payment, and which of its content the key seals.",
    ),
    sealedKey: field("sealed_secret", "A random key, sealed under APP_SECRET."),
    createdAt: field("time", "When it was made."),
    expiresAt: field("time", "When the content's lifetime ends, unless its owner or its thread deletes it."),
  },
});
