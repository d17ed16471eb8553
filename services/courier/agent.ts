import type { HistoryMessage } from "../../core/courier/context.ts";
import type { Pause, PauseAnswer } from "../../core/courier/pauses.ts";

/** How far a turn has got with its agent. It is stored, so a turn can go on after a crash. */
export interface Progress {
  /** When it was sent, or may have been. */
  triedAt: number | null;
  tries: number;
  taskId: string | null;
  callId: string | null;
  /** How much of the task's output earlier legs have shown, and a keyed digest of that. */
  shownChars: number;
  shownDigest: string | null;
  /** 1 once the whole answer is in the thread. */
  isShown: number;
  /** When it last got anywhere. Retries slow down from then. */
  movedAt: number;
}

/** The answer to the turn's last pause. */
export interface Answered {
  /** The id of the message that carries it. */
  messageId: string;
  digest: string;
  decidedAt: number;
  isDelivered: boolean;
  /** Null once retention has cleared them. */
  kept: { pause: Pause; answer: PauseAnswer } | null;
}

export interface Ended {
  kind: "ended";
  /** Null leaves what is already shown. */
  text: string | null;
  /** Why it is not a whole answer, if it is not. */
  note: string | null;
  /** Its words were refused, and would have every later turn refused if they were part of the history. */
  isBarred?: boolean;
}

export type Ending =
  | Ended
  | {
      kind: "paused";
      text: string | null;
      note: string | null;
      pause: Pause;
      digest: string;
      shown?: Pick<Progress, "shownChars" | "shownDigest">;
    }
  /** The task waits for an answer that retention has cleared. */
  | { kind: "answer_cleared" }
  /** Try again. `why` is shown meanwhile, if the wait is worth a word. */
  | { kind: "later"; why: string | null };

/** A turn, as its agent gets it. */
export interface Assignment {
  /** The id of the message that carries it, which is the same at every try. */
  messageId: string;
  contextId: string | null;
  readonly progress: Progress;
  answered: Answered | null;
  /** Aborts when someone presses Stop. */
  signal: AbortSignal;
  /** The turn's text after any context, for an agent that remembers the rest. */
  text(): Promise<string>;
  history(): Promise<HistoryMessage[]>;
  /** It is durable before the next request leaves the object. */
  save(change: Partial<Progress>): void;
  /** The agent has the turn, and any answer. */
  taken(ids: { taskId: string; contextId: string }): void;
  /** It is read when the thread is next refreshed. */
  show(read: () => { text: string; activity: string }): void;
  /** Puts the whole answer in the thread, ahead of the turn's end. */
  deliver(ended: Ended): Promise<void>;
}

/** What `cancel` gives for an agent that said nothing in time. */
export const UNANSWERED = "failed timeout";

export interface Agent {
  /** Takes a turn on from wherever its progress says that it is, to its end or its next pause. */
  advance(assignment: Assignment): Promise<Ending>;
  /** Whether a task has left a pause that `mayGoOn`. It takes ten seconds at most, and is false if in doubt. */
  hasGoneOn?(taskId: string): Promise<boolean>;
  /** Gives `ok`, or `failed` and the kind of error. It takes ten seconds at most, and never throws. */
  cancel(turn: Pick<Assignment, "messageId" | "contextId" | "progress">): Promise<string>;
}
