import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { DESTROYED_AFTER_MS } from "../../core/keyring/rotation.ts";
import { declareTable } from "../declare.ts";
import { instant } from "./columns.ts";

/** Generated once. They do not derive from APP_SECRET, so rotating it leaves API keys valid. */
export const serviceKeys = pgTable("service_keys", {
  name: text("name", { enum: ["api_key_mac", "digest"] }).primaryKey(),
  sealedKey: text("sealed_key").notNull(),
  createdAt: instant("created_at").notNull(),
});

export const serviceKeysDeclaration = declareTable(serviceKeys, {
  holds: "The keys with which the gateway authenticates API keys and makes keyed digests.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    name: field("code", "What the key is for."),
    sealedKey: field("sealed_secret", "The key, sealed under APP_SECRET."),
    createdAt: field("time", "When it was made."),
  },
});

export const signingKeys = pgTable("signing_keys", {
  /** Isolates that race to make a key make the same serial, and one of them wins. */
  serial: integer("serial").primaryKey(),
  kid: text("kid").notNull().unique(),
  publicKey: text("public_key").notNull(),
  sealedKey: text("sealed_key"),
  createdAt: instant("created_at").notNull(),
  signsFrom: instant("signs_from").notNull(),
  retiresAt: instant("retires_at"),
});

export const signingKeysDeclaration = declareTable(signingKeys, {
  holds: "The keys that sign receipts. Their public halves are kept.",
  grain: "unrelated",
  retention: [
    {
      kind: "destroy_key",
      key: signingKeys.sealedKey,
      from: signingKeys.retiresAt,
      after: DESTROYED_AFTER_MS,
    },
  ],
  columns: {
    serial: field("count", "The key's place in the order of their making."),
    kid: field("hash", "The thumbprint of the public key, by which a receipt names it."),
    publicKey: field("public_key", "The Ed25519 public key."),
    sealedKey: field("sealed_secret", "The private key, sealed under APP_SECRET."),
    createdAt: field("time", "When it was made."),
    signsFrom: field("time", "When it starts to sign."),
    retiresAt: field("time", "When the next key starts to, once there is one."),
  },
});
