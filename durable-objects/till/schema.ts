import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { objectTable } from "../declare.ts";
import { formatTable } from "../tables.ts";

/** The version of these tables, and of how tokens are named and shared out among the Tills. */
export const STORAGE_FORMAT = 1;

const CLAIMS = objectTable("Till", "claims", {
  holds: "The blind tokens that are spent or in use. A call that is not served gives up its rows at once.",
  grain: "per_call",
  // A call that took a token just before it expired may still be running.
  retention: { kind: "delete", from: "redeems_until", after: DAY_MS },
  columns: {
    nullifier: {
      sql: "text",
      ...field("hash", "A digest of the token, which was not seen when it was sold."),
    },
    pool: { sql: "text not null", ...field("identifier", "The pool that decides whether it is spent.") },
    spend_id: { sql: "text not null", ...field("identifier", "The id of the call, or of the exchange.") },
    redeems_until: { sql: "integer not null", ...field("time", "When the tokens of its week expire.") },
  },
});

export const TILL_TABLES = [formatTable("Till"), CLAIMS];
