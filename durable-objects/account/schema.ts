import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { objectTable } from "../declare.ts";

/** The version of these tables and of the JSON in them. A change to either needs a migration in `load`. */
export const STORAGE_FORMAT = 1;

const TOTALS = objectTable("Account", "totals", {
  holds: "The account's balance, as of its last checkpoint.",
  grain: "summed",
  retention: { kind: "keep" },
  columns: {
    account_id: {
      sql: "text",
      ...field("identifier", "The account's id, which is also the object's name.", { grain: "unrelated" }),
    },
    format: {
      sql: "integer not null",
      ...field("code", "The version of this storage.", { grain: "unrelated" }),
    },
    record: {
      sql: "text not null",
      ...field(
        "record",
        "The balance, the amounts held and spent, the version of the account's settings, and the number and time of the last change.",
        {
          review: "JSON with six numbers.",
        },
      ),
    },
  },
});

const JOURNAL = objectTable("Account", "journal", {
  holds: "The account's changes that Postgres does not have yet.",
  grain: "per_call",
  retention: { kind: "keep", until: "Postgres has it, which normally takes a second" },
  columns: {
    last_seq: { sql: "integer", ...field("count", "The number of the row's last change.") },
    first_seq: { sql: "integer not null", ...field("count", "The number of its first.") },
    entries: {
      sql: "text not null",
      ...field(
        "caller_setting",
        "The changes of one commit, with the names and settings of any keys among them.",
        {
          review:
            "JSON with the fields of Account.holds and of the Postgres tables ledger, generations, api_keys, token_sales, token_spends and token_flows, and the version of the account's settings. The object is never sent a prompt, an answer, an address or a provider key.",
        },
      ),
    },
  },
});

const KEYS = objectTable("Account", "keys", {
  holds: "The account's API keys, with what each has spent.",
  grain: "summed",
  retention: { kind: "keep", until: "its owner deletes the key" },
  columns: {
    id: { sql: "text", ...field("hash", "The SHA-256 of the key.", { grain: "unrelated" }) },
    record: {
      sql: "text not null",
      ...field(
        "caller_setting",
        "The key's name and limits, its spending by period, and its counts for the last minute in which it was used.",
        {
          review:
            "JSON with the settings of the Postgres table api_keys, and otherwise only amounts, counts and times.",
        },
      ),
    },
  },
});

/** An expired hold reserves nothing. It stays for a day so that a late settle can find its key. */
export const HOLDS = objectTable("Account", "holds", {
  holds: "The money reserved for each call in progress. A row goes as soon as its call ends.",
  grain: "per_call",
  retention: { kind: "delete", from: "expired_at", after: DAY_MS },
  columns: {
    id: { sql: "text", ...field("identifier", "The call's id.") },
    record: {
      sql: "text not null",
      ...field(
        "record",
        "The amounts held, the key's hash, the tokens expected, and when the hold began and ends.",
        {
          review: "JSON with an id, a hash, numbers and a flag.",
        },
      ),
    },
    expired_at: { sql: "integer", ...field("time", "When the hold expired, if its call never ended.") },
  },
});

const MOVEMENTS = objectTable("Account", "movements", {
  holds: "The operator's credits and adjustments, so that none is applied twice.",
  grain: "unrelated",
  retention: { kind: "keep" },
  columns: {
    id: { sql: "text", ...field("operator_setting", "The operator's reference.") },
    record: {
      sql: "text not null",
      ...field("record", "The kind, the reference and the amount.", {
        review: "JSON with those three fields, written only by the operator.",
      }),
    },
  },
});

export const ACCOUNT_TABLES = [TOTALS, JOURNAL, KEYS, HOLDS, MOVEMENTS];
