import {
  EXPIRED_SESSION_LIFE_MS,
  OUTBOX_LIFE_MS,
  PRESS_LIFE_MS,
  SETTLED_PAUSE_LIFE_MS,
  STRANDED_REPLY_LIFE_MS,
  UNDELIVERED_ANSWER_LIFE_MS,
} from "../../core/courier/limits.ts";
import { field } from "../../core/inventory/declarations.ts";
import { integer, objectTable, text } from "../declare.ts";
import { formatTable } from "../tables.ts";

/** The version of these tables, and of the JSON that is sealed in them. */
export const STORAGE_FORMAT = 1;

const WITH_SESSION = { kind: "with_parent", parent: "Thread.session" } as const;

function sealed(holds: string) {
  const review =
    "Sealed with AES-256-GCM under a data key in Postgres, which is deleted as soon as the thread has nothing sealed and no turn under way.";
  return { sql: "blob", ...field("sealed_content", holds, { review }) } as const;
}

export const SESSION = objectTable("Thread", "session", {
  holds: "A chat thread in which the courier's agent answers. It has no message's text.",
  grain: "unrelated",
  retention: {
    kind: "delete_with_children",
    from: "expires_at",
    after: EXPIRED_SESSION_LIFE_MS,
    children: ["Thread.replies", "Thread.interactions", "Thread.presses", "Thread.outbox"],
    unless: "it has a task, which is then cancelled, or an open question, a queued reply or an unsent post",
  },
  columns: {
    id: text("hash", "The object's name, a keyed digest of the next three."),
    connection: text("identifier", "The connection's id."),
    channel: text("identifier", "The platform's id for the channel."),
    thread: text("identifier", "Its id for the thread."),
    binding: text("identifier", "The binding's id when the session began."),
    answerer: text("operator_setting", "Its model, or its agent's address, at that time."),
    alert_name: text("identifier", "The name of the alert that began it, if that has the shape of a name."),
    context_id: text("identifier", "The agent's id for the conversation."),
    context_of: text("operator_setting", "The address of the agent that gave that id."),
    read_to: text("identifier", "The last message that the agent was given."),
    active_at: integer("time", "Its last activity."),
    expires_at: integer("time", "That, and its binding's thread_ttl as it was last read."),
  },
});

export const DATA_KEY = objectTable("Thread", "data_key", {
  holds: "Which row of data_keys opens what is sealed here.",
  grain: "unrelated",
  retention: { kind: "keep", until: "nothing is sealed and no turn is under way" },
  columns: { id: text("identifier", "The row's id.") },
});

export const REPLIES = objectTable("Thread", "replies", {
  holds:
    "The messages that the thread has taken. A row outlives its text, so that a repeated event is not a second turn.",
  grain: "per_call",
  retention: [
    { kind: "empty", columns: ["sealed"], from: "idle_since", after: STRANDED_REPLY_LIFE_MS },
    WITH_SESSION,
  ],
  waiting: "sealed is not null",
  columns: {
    id: text("identifier", "The platform's id for the message."),
    kind: text("code", "Whether it is a person's turn, an alert's, or neither."),
    sealed: sealed("Its redacted text, or an alert's prompt, until the agent has it."),
    queued_at: integer("time", "When it came."),
    idle_since: integer("time", "Since when it has waited with no task ahead of it."),
  },
});

export const TURN = objectTable("Thread", "turn", {
  holds: "How far the running turn has got. The agent's answer is never stored.",
  grain: "per_call",
  retention: { kind: "keep", until: "the turn ends, or its session is due to be deleted" },
  columns: {
    id: text("identifier", "The message that it answers."),
    leg: integer("count", "How many times it has paused."),
    tried_at: integer("time", "When it was sent to an A2A agent."),
    tries: integer("count", "How many of its model calls were interrupted."),
    task_id: text("identifier", "The agent's id for the task."),
    call_id: text("identifier", "Our id for the model call."),
    interaction_id: text("identifier", "Its last pause."),
    stopped_by: text("identifier", "The platform's id for the person who pressed Stop."),
    shown_chars: integer("count", "How much of the task's output was shown before that pause."),
    shown_digest: text("hash", "A keyed digest of that output."),
    is_shown: integer("code", "Whether the whole answer is in the thread."),
    moved_at: integer("time", "When it last got anywhere."),
  },
});

export const INTERACTIONS = objectTable("Thread", "interactions", {
  holds: "The questions and approvals that were put to the thread.",
  grain: "per_call",
  retention: [
    { kind: "empty", columns: ["request", "answer"], from: "settled_at", after: SETTLED_PAUSE_LIFE_MS },
    { kind: "empty", columns: ["request", "answer"], from: "decided_at", after: UNDELIVERED_ANSWER_LIFE_MS },
    WITH_SESSION,
  ],
  columns: {
    id: text("identifier", "Our id for it."),
    turn_id: text("identifier", "Its turn."),
    kind: text("code", "What is asked for."),
    digest: text("hash", "A keyed digest of the agent's whole request, or the id of an approval of ours."),
    state: text("code", "Pending, answered, timed out or cancelled."),
    request: sealed(
      "The hint, questions, choices, tools and arguments, with secrets taken out of all but the choices.",
    ),
    answer: sealed("What was chosen or typed."),
    deadline_at: integer("time", "When it times out."),
    decided_at: integer("time", "When it ended."),
    settled_at: integer("time", "The same, once no answer is still owed to the agent."),
    decided_by: text("identifier", "The platform's id for the person who ended it."),
  },
});

export const PRESSES = objectTable("Thread", "presses", {
  holds: "The presses of the thread's buttons.",
  grain: "per_call",
  retention: [{ kind: "empty", columns: ["sealed"], from: "pressed_at", after: PRESS_LIFE_MS }, WITH_SESSION],
  columns: {
    id: text("hash", "A keyed digest of the press's time, person and button."),
    sealed: sealed("Who pressed what, with anything chosen or typed, until it has been acted on."),
    pressed_at: integer("time", "When it came."),
  },
});

export const OUTBOX = objectTable("Thread", "outbox", {
  holds: "What the thread posts, and its entries for the audit log. An answer's row has no payload.",
  grain: "per_call",
  retention: [
    { kind: "empty", columns: ["sealed"], from: "created_at", after: OUTBOX_LIFE_MS },
    WITH_SESSION,
  ],
  columns: {
    id: text("identifier", "The mark by which a post is found again."),
    lane: text("code", "Whether it is for the platform or for Postgres."),
    seq: integer("count", "Its place in the order."),
    sealed: sealed(
      "A notice, a reaction, a prompt's id, an audit entry or a vote, until it is sent or given up.",
    ),
    created_at: integer("time", "When it was made."),
    is_tried: integer("code", "Whether it may have been posted without our hearing of it."),
    post_id: text("identifier", "The platform's id for the post."),
  },
});

export const THREAD_TABLES = [
  formatTable("Thread"),
  SESSION,
  DATA_KEY,
  REPLIES,
  TURN,
  INTERACTIONS,
  PRESSES,
  OUTBOX,
];
