import { sql } from "drizzle-orm";
import { index, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, wholeNumber } from "./columns.ts";

// What an owner types here may be a trade secret, a code name or a credential, so all of it is sealed.

const owner = () =>
  text("account_id")
    .notNull()
    .references(() => accounts.id);

export const savedRoutes = pgTable(
  "saved_routes",
  {
    id: text("id").primaryKey(),
    accountId: owner(),
    slug: text("slug").notNull(),
    sealedConfig: text("sealed_config").notNull(),
    createdBy: text("created_by").notNull(),
    createdAt: instant("created_at").notNull(),
    updatedAt: instant("updated_at").notNull(),
  },
  (table) => [uniqueIndex("saved_routes_by_slug").on(table.accountId, table.slug)],
);

export const presetVersions = pgTable(
  "preset_versions",
  {
    id: text("id").primaryKey(),
    accountId: owner(),
    name: text("name").notNull(),
    version: wholeNumber("version").notNull(),
    sealedConfig: text("sealed_config").notNull(),
    restoredFrom: wholeNumber("restored_from"),
    createdBy: text("created_by").notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [uniqueIndex("preset_versions_by_name").on(table.accountId, table.name, table.version)],
);

/** A trigger on api_keys deletes a row when the newest key of its line is deleted. */
export const keyShaping = pgTable(
  "key_shaping",
  {
    id: text("line").primaryKey(),
    accountId: owner(),
    routing: text("sealed_routing"),
    guardrails: text("sealed_guardrails"),
    tracing: text("sealed_tracing"),
  },
  (table) => [index("key_shaping_by_account").on(table.accountId)],
);

const placed = (table: typeof savedRoutes | typeof presetVersions | typeof keyShaping) => ({
  row: table.id,
  id: sql`${table.accountId} || '/' || ${table.id}`,
});

export const SHAPING_SEALED = {
  saved_route: { column: savedRoutes.sealedConfig, ...placed(savedRoutes) },
  preset: { column: presetVersions.sealedConfig, ...placed(presetVersions) },
  key_routing: { column: keyShaping.routing, ...placed(keyShaping) },
  key_guardrails: { column: keyShaping.guardrails, ...placed(keyShaping) },
  key_tracing: { column: keyShaping.tracing, ...placed(keyShaping) },
};

const id = field("identifier", "A random id.");
const accountId = field("identifier", "The account that owns it.");
const createdBy = field("hash", "The API key that saved it.");

export const SHAPING_TABLES = [
  declareTable(savedRoutes, {
    holds: "Saved routes, which a call names as @route/<slug>.",
    grain: "unrelated",
    retention: [{ kind: "keep", until: "its owner deletes the route" }],
    columns: {
      id,
      accountId,
      slug: field("caller_setting", "The name that calls use."),
      sealedConfig: field(
        "caller_setting",
        "Its title, description, models, provider preferences and sampling defaults, sealed under APP_SECRET.",
      ),
      createdBy,
      createdAt: field("time", "When it was first saved."),
      updatedAt: field("time", "When it was last changed."),
    },
  }),
  declareTable(presetVersions, {
    holds: "The versions of presets, which a call names as @preset/<name>@<version>. None is ever edited.",
    grain: "unrelated",
    retention: [{ kind: "keep", until: "its owner deletes the version or the preset" }],
    columns: {
      id,
      accountId,
      name: field("caller_setting", "The name that calls use."),
      version: field("count", "Its number, from 1."),
      sealedConfig: field(
        "sealed_content",
        "What a route has, and the system prompt, tools and response format that its owner saved, sealed under APP_SECRET.",
      ),
      restoredFrom: field("count", "The version that a rollback copied."),
      createdBy,
      createdAt: field("time", "When it was saved."),
    },
  }),
  declareTable(keyShaping, {
    holds: "An API key's own aliases, guardrails and destination for traces.",
    grain: "unrelated",
    retention: [{ kind: "keep", until: "its owner clears them, or deletes the key" }],
    columns: {
      id: field("hash", "The key's hash or, after a rotation, that of the first key in its line."),
      accountId,
      routing: field("caller_setting", "Aliases and default provider preferences, sealed under APP_SECRET."),
      guardrails: field(
        "caller_setting",
        "What is blocked or redacted, with the denied phrases, sealed under APP_SECRET.",
      ),
      tracing: field(
        "sealed_secret",
        "The URL and credentials, sealed under APP_SECRET, of a collector that is sent a span for each of the key's calls on the public lane, with the prompt and the answer only if the owner has asked for that.",
      ),
    },
  }),
];
