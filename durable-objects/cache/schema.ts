import { AT_EXPIRY, ENTRY_FIELDS } from "../../services/cache/inventory.ts";
import { objectTable } from "../declare.ts";
import { formatTable } from "../tables.ts";

export const STORAGE_FORMAT = 1;

const ENTRIES = objectTable("Cache", "entries", {
  holds: "The replies to calls that asked for the cache, unless the operator keeps those in Redis.",
  grain: "per_call",
  retention: AT_EXPIRY,
  columns: {
    id: { sql: "text", ...ENTRY_FIELDS.id },
    expires_at: { sql: "integer not null", ...ENTRY_FIELDS.expires_at },
    sealed: { sql: "blob not null", ...ENTRY_FIELDS.sealed },
  },
});

export const CACHE_TABLES = [formatTable("Cache"), ENTRIES];
