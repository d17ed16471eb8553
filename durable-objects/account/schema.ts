import { field, type Grain } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { objectTable } from "../declare.ts";

/** The version of these tables and of the JSON in them. A change to either needs a step in upgrade.ts. */
export const STORAGE_FORMAT = 3;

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
          review: "JSON with up to eight numbers.",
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
        "The changes of one commit, with the names and settings of any keys, teams, members and agents among them.",
        {
          review:
            "JSON with the fields of Account.holds and Account.approvals, and of the Postgres tables ledger, generations, refunds, apps, api_keys, teams, team_members, team_invites, project_budgets, agents, playbooks, agent_events, token_sales, token_spends and token_flows, and the version of the account's settings. The object is never sent a prompt, an answer, a caller's address or a provider key.",
        },
      ),
    },
  },
});

const KEYS = objectTable("Account", "keys", {
  holds: "The account's API keys and sessions, with what each has spent.",
  grain: "summed",
  retention: {
    kind: "keep",
    until: "its owner deletes the key, or an hour after a session's end",
  },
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
        "The amounts held and allowed, the key's hash, its team, the call's project, the tokens expected, its place in the journal, and when it began and ends.",
        {
          review: "JSON with ids, hashes, a project's name, numbers and flags.",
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

/** A map of the book, whose record is a table in Postgres. */
function mirror(name: string, record: string, holds: string, until: string, grain: Grain = "unrelated") {
  return objectTable("Account", name, {
    holds,
    grain,
    retention: { kind: "keep", until },
    columns: {
      id: {
        sql: "text",
        ...field(name === "projects" ? "caller_setting" : "identifier", "Its id, or its name.", {
          grain: "unrelated",
        }),
      },
      record: {
        sql: "text not null",
        ...field("caller_setting", "Its settings, and any amounts held and spent under it.", {
          review: `JSON with the fields of the Postgres table ${record}, and otherwise only amounts and times.`,
        }),
      },
    },
  });
}

export const ADDED_IN_FORMAT_2 = [
  mirror(
    "teams",
    "teams",
    "The account's teams, with what each has spent.",
    "its owner deletes the team",
    "summed",
  ),
  mirror(
    "members",
    "team_members",
    "The teams' members, with their passkeys' public keys.",
    "the member is removed",
  ),
  mirror(
    "invites",
    "team_invites",
    "The teams' open invites.",
    "it is used or withdrawn, or the account next changes after its expiry",
  ),
  mirror(
    "projects",
    "project_budgets",
    "Each project's budget, and what it has spent this month.",
    "the account next changes in a month in which the project has no budget and no charge",
    "summed",
  ),
];

const TALLIES = objectTable("Account", "tallies", {
  holds: "What each agent has lately spent, asked for and been refused, for its rulebook to judge by.",
  grain: "summed",
  retention: { kind: "keep", until: "its rulebook is removed" },
  columns: {
    id: { sql: "text", ...field("hash", "The SHA-256 of the agent's first key.", { grain: "unrelated" }) },
    record: {
      sql: "text not null",
      ...field(
        "record",
        "Sums and counts by time, its last hour's models, and the amounts of its last 200 actions.",
        {
          review: "JSON with amounts, counts, times, ids and hashes, and model ids from the catalogue.",
        },
      ),
    },
  },
});

const APPROVALS = objectTable("Account", "approvals", {
  holds: "The approvals that agents have asked for.",
  grain: "per_call",
  retention: { kind: "keep", until: "an hour after it expires" },
  columns: {
    id: { sql: "text", ...field("identifier", "A random id.") },
    record: {
      sql: "text not null",
      ...field("caller_setting", "What was asked for, by which key, and who decided what and when.", {
        review:
          "JSON with a call's models, lane, tool names and worst case, or an action's name, target, amount and digest. The request itself is there only as a keyed digest, which cannot confirm a guess.",
      }),
    },
  },
});

export const ADDED_IN_FORMAT_3 = [
  mirror("agents", "agents", "Each agent's rulebook, approvers and stop.", "its key is deleted"),
  mirror("playbooks", "playbooks", "The rulebooks that several agents follow.", "its owner deletes it"),
  TALLIES,
  APPROVALS,
];

export const ACCOUNT_TABLES = [
  TOTALS,
  JOURNAL,
  KEYS,
  HOLDS,
  MOVEMENTS,
  ...ADDED_IN_FORMAT_2,
  ...ADDED_IN_FORMAT_3,
];
