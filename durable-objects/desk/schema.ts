import { ALERT_RUN_LIFE_MS, OUTBOX_LIFE_MS, REDELIVERY_MS } from "../../core/courier/limits.ts";
import { field } from "../../core/inventory/declarations.ts";
import { integer, objectTable, text } from "../declare.ts";
import { formatTable } from "../tables.ts";

export const STORAGE_FORMAT = 1;

const id = text("identifier", "The platform's id for the message.");
const at = integer("time", "When it came.");
const connection = text("identifier", "The connection's id.");
const channel = text("identifier", "The platform's id for the channel.");

export const MENTIONS = objectTable("Desk", "mentions", {
  holds: "A channel's latest mentions of the courier, for its rate limit.",
  grain: "per_call",
  retention: { kind: "delete", from: "at", after: REDELIVERY_MS },
  columns: {
    id,
    person: text("hash", "A keyed digest of its author's id."),
    is_allowed: integer("code", "Whether it was within the limit."),
    at,
  },
});

export const RUNS = objectTable("Desk", "runs", {
  holds: "What was decided about each alert's message, so that a repeated event counts once.",
  grain: "per_call",
  retention: { kind: "delete", from: "at", after: ALERT_RUN_LIFE_MS },
  columns: {
    id,
    kind: text("code", "Whether it was investigated, noted in a thread, or neither."),
    thread: text("identifier", "That thread."),
    at,
  },
});

export const INVESTIGATIONS = objectTable("Desk", "investigations", {
  holds: "The investigations that count toward a channel's caps.",
  grain: "per_call",
  retention: { kind: "delete", from: "at", after: ALERT_RUN_LIFE_MS },
  columns: {
    id,
    open_in: text("identifier", "Its thread, until it is known to have ended."),
    at,
  },
});

export const ALERTS = objectTable("Desk", "alerts", {
  holds:
    "The thread that each alert's repeats join: through its cooldown, or while it fires and until it has been idle for 30 days.",
  grain: "unrelated",
  retention: { kind: "delete", from: "ends_at", after: 0 },
  columns: {
    id: text("hash", "A keyed digest of what tells the alert from others."),
    thread: text("identifier", "The platform's id for the thread."),
    investigated_at: integer("time", "When its last investigation began."),
    is_resolved: integer("code", "Whether its last message said that it had ended."),
    notes: integer("count", "How many repeats and resolutions the thread has been told of since."),
    noted_at: integer("time", "The last of those."),
    ends_at: integer("time", "From when the alert gets a new thread."),
  },
});

export const DIGESTS = objectTable("Desk", "digests", {
  holds:
    "The digests of suppressed alerts that have yet to be posted. They belong to no session, and go once posted.",
  grain: "summed",
  retention: { kind: "delete", from: "due_at", after: OUTBOX_LIFE_MS },
  columns: {
    id: text("identifier", "The mark by which the post is found again."),
    connection,
    channel,
    tallies: {
      sql: "text",
      ...field("record", "How many alerts of each name were suppressed, and why.", {
        review:
          "A name is kept only if it is up to 128 letters, digits and the marks _.-: alone, and has been redacted.",
      }),
    },
    due_at: integer("time", "When it stops gathering."),
    is_tried: integer("code", "Whether it may have been posted without our hearing of it."),
  },
});

export const DESK_TABLES = [formatTable("Desk"), MENTIONS, RUNS, INVESTIGATIONS, ALERTS, DIGESTS];
