import { msOf, type StoredBinding } from "../../core/courier/config.ts";
import type { PauseState } from "../../core/courier/pauses.ts";
import type { Progress } from "../../services/courier/agent.ts";
import type { Address } from "../../services/courier/api.ts";
import { Rows } from "../rows.ts";
import { ObjectTables } from "../tables.ts";
import {
  DATA_KEY,
  INTERACTIONS,
  OUTBOX,
  PRESSES,
  REPLIES,
  SESSION,
  STORAGE_FORMAT,
  THREAD_TABLES,
  TURN,
} from "./schema.ts";

export type Sealed = Uint8Array | null;

export interface Session extends Address {
  binding: string;
  answerer: string;
  alertName: string;
  contextId: string | null;
  contextOf: string | null;
  readTo: string | null;
  activeAt: number;
  expiresAt: number;
}

/** It is in the queue while it has its text. */
export interface Reply {
  id: string;
  kind: "person" | "alert" | "other";
  sealed: Sealed;
  queuedAt: number;
  idleSince: number | null;
}

export interface Turn extends Progress {
  id: string;
  leg: number;
  interactionId: string | null;
  stoppedBy: string | null;
}

export interface Interaction {
  id: string;
  turnId: string;
  /** `text` is a question that a reply answers. */
  kind: "text" | "question" | "tools" | "rulebook" | "resend";
  digest: string;
  state: PauseState;
  request: Sealed;
  answer: Sealed;
  deadlineAt: number;
  decidedAt: number | null;
  settledAt: number | null;
  decidedBy: string | null;
}

interface PressRow {
  id: string;
  sealed: Sealed;
  pressedAt: number;
}

export interface OutboxRow {
  id: string;
  lane: "platform" | "postgres";
  seq: number;
  sealed: Sealed;
  createdAt: number;
  isTried: number | null;
  postId: string | null;
}

/** These repeat the condition of their table's index, so that a long thread is not scanned. */
export const QUEUED = "sealed is not null";
export const UNPROCESSED = "pressed_at is not null and sealed is not null";
export const UNSENT = "created_at is not null and sealed is not null";

export class ThreadStore {
  readonly tables: ObjectTables;
  readonly sessions: Rows<Session>;
  readonly dataKeys: Rows<{ id: string }>;
  readonly replies: Rows<Reply>;
  readonly turns: Rows<Turn>;
  readonly interactions: Rows<Interaction>;
  readonly presses: Rows<PressRow>;
  readonly outbox: Rows<OutboxRow>;

  constructor(storage: DurableObjectStorage) {
    this.tables = new ObjectTables(storage, THREAD_TABLES, STORAGE_FORMAT);
    this.sessions = new Rows(this.tables, SESSION);
    this.dataKeys = new Rows(this.tables, DATA_KEY);
    this.replies = new Rows(this.tables, REPLIES);
    this.turns = new Rows(this.tables, TURN);
    this.interactions = new Rows(this.tables, INTERACTIONS);
    this.presses = new Rows(this.tables, PRESSES);
    this.outbox = new Rows(this.tables, OUTBOX);
  }

  /** For work that only a session can have. It is active for as long as its turn gets anywhere. */
  get session(): Session {
    const session = this.sessions.first();
    if (!session) throw new RangeError("the thread has no session");
    return { ...session, activeAt: Math.max(session.activeAt, this.turn?.movedAt ?? 0) };
  }

  isExpired({ thread_ttl }: StoredBinding): boolean {
    return this.sessions.first() !== null && Date.now() >= this.session.activeAt + msOf(thread_ttl);
  }

  get turn(): Turn | null {
    return this.turns.first();
  }

  /** The running turn's last pause. */
  get interaction(): Interaction | null {
    return this.interactions.get(this.turn?.interactionId ?? "");
  }

  /** By the platform's order, which holds even if its events came in another. */
  get head(): Reply | null {
    return this.replies.first(`${QUEUED} order by id`);
  }

  get hasPresses(): boolean {
    return this.presses.first(UNPROCESSED) !== null;
  }

  /** Whether anything waits to be done, which keeps the session whatever its age. */
  get hasWork(): boolean {
    return this.turn !== null || this.#hasQueued;
  }

  get hasSealed(): boolean {
    return this.#hasQueued || this.interactions.first("request is not null") !== null;
  }

  get #hasQueued(): boolean {
    return this.hasPresses || Boolean(this.head ?? this.outbox.first(UNSENT));
  }

  /** A reply that waits behind a task is never stranded. */
  setIdleSince(sql: "null" | "queued_at" | number): void {
    this.tables.write(`update replies set idle_since = ${sql} where ${QUEUED}`);
  }

  /** For a thread that was restored after its key had been deleted. */
  forgetSealed(): void {
    for (const table of ["replies", "presses", "outbox"])
      this.tables.write(`update ${table} set sealed = null`);
    this.tables.write("update interactions set request = null, answer = null");
  }
}
