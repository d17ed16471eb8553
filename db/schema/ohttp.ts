import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { GRACE_MS } from "../../core/ohttp/lifetimes.ts";
import { type DeclaredTable, declareTable } from "../declare.ts";
import { instant } from "./columns.ts";

export const ohttpKeys = pgTable("ohttp_keys", {
  publicKey: text("public_key").primaryKey(),
  sealedKey: text("sealed_key"),
  endsAt: instant("ends_at").notNull().unique(),
});

export const relayKeys = pgTable("relay_keys", {
  id: text("id").primaryKey(),
  name: text("name").notNull(),
  keyHash: text("key_hash").notNull().unique(),
  rpm: integer("rpm").notNull(),
  createdAt: instant("created_at").notNull(),
});

export const OHTTP_TABLES: DeclaredTable[] = [
  declareTable(ohttpKeys, {
    holds: "The gateway's Oblivious HTTP keys, one for each day. Their public halves are kept.",
    grain: "unrelated",
    retention: [{ kind: "destroy_key", key: ohttpKeys.sealedKey, from: ohttpKeys.endsAt, after: GRACE_MS }],
    columns: {
      publicKey: field("public_key", "The X25519 public key."),
      sealedKey: field("sealed_secret", "The private key, sealed under APP_SECRET."),
      endsAt: field("time", "The end of its day, in UTC."),
    },
  }),
  declareTable(relayKeys, {
    holds: "The Oblivious HTTP relays that the operator has given a key.",
    grain: "unrelated",
    retention: [{ kind: "keep", until: "the operator revokes it" }],
    columns: {
      id: field("identifier", "Our id for the relay's key."),
      name: field("operator_setting", "What the operator calls the relay."),
      keyHash: field("hash", "The SHA-256 of its key."),
      rpm: field("operator_setting", "How many requests it may bring in a minute."),
      createdAt: field("time", "When it was made."),
    },
  }),
];

export const OHTTP_SEALED = {
  ohttp_key: { column: ohttpKeys.sealedKey, row: ohttpKeys.publicKey, id: ohttpKeys.publicKey },
};
