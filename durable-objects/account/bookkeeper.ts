import { record } from "../../core/account/apply.ts";
import type { Book } from "../../core/account/book.ts";
import type { Decision, Entry } from "../../core/account/journal.ts";
import { forgetProjects } from "../../core/account/projects.ts";
import { expireHolds, forgetHolds, nextExpiry } from "../../core/account/settle.ts";
import { nextTimer, ringTimers } from "../../core/agents/timers.ts";
import { forgetExpired } from "../../core/teams/invites.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Answer } from "../../services/accounts/api.ts";
import type { AccountStore } from "./store.ts";

/** How long changes gather before they are shipped to Postgres together. */
const SHIP_DELAY_MS = SECOND_MS;

export type Rule<Value> = (book: Book, now: number) => Decision<Value>;

/** Runs rules against the book in memory, and makes their changes durable by group commit. */
export class Bookkeeper {
  readonly book: Book;
  readonly #state: DurableObjectState;
  readonly #store: AccountStore;
  #pending: Entry[] = [];
  #commit: Promise<void> | null = null;
  #alarmAt = Infinity;
  #quietUntil = 0;

  constructor(state: DurableObjectState, store: AccountStore, book: Book) {
    this.#state = state;
    this.#store = store;
    this.book = book;
  }

  /**
   * The rule and its changes run with no await between them, so no other call can come in between.
   * The answer must not leave before `written`.
   */
  decide<Value>(rule: Rule<Value>): Answer<Value> {
    const now = Math.max(Date.now(), this.book.clock);
    const decision = rule(this.book, now);
    if (decision.kind === "refused") return decision;
    this.#orRestart(() => {
      for (const change of decision.changes) this.#pending.push(record(this.book, change, now));
    });
    return { kind: "answered", value: decision.value };
  }

  /** Once changes are written, the platform's output gate holds every answer until they are durable. */
  async written(): Promise<void> {
    if (this.#pending.length === 0) return;
    // With no other call in progress, there is nobody to share a commit with.
    if (this.book.holds.size <= 1 && !this.#commit) return this.#flush();
    this.#commit ??= scheduler.wait(0).then(() => {
      this.#commit = null;
      this.#flush();
    });
    await this.#commit;
  }

  checkpoint(): void {
    this.#flush();
    this.#orRestart(() => this.#store.checkpoint(this.book));
  }

  /** Expires the holds of dead calls, rings agents' timers, and drops what nothing would be decided by any more. */
  tidy(): void {
    for (const rule of [expireHolds, ringTimers, forgetProjects, forgetExpired]) this.decide<unknown>(rule);
    this.checkpoint();
    this.decide((_book, now) => forgetHolds(this.#store.expireRows(now).holds));
    this.#flush();
  }

  /** Sets the alarm for the next shipment or expiry, replacing the one that has just rung. */
  rearm(shipDelayMs = SHIP_DELAY_MS): void {
    this.#alarmAt = Infinity;
    const shipAt = this.#store.firstUnshipped() === null ? Infinity : Date.now() + shipDelayMs;
    const dueAt = Math.min(
      nextExpiry(this.book),
      nextTimer(this.book, Date.now()),
      this.#store.nextRowExpiry(),
    );
    this.#wakeBy(Math.min(shipAt, dueAt));
  }

  /** While Postgres is down, new changes must not bring the next try forward. */
  backOff(delayMs: number): void {
    this.rearm(delayMs);
    this.#quietUntil = Date.now() + delayMs;
  }

  #flush(): void {
    if (this.#pending.length === 0) return;
    const entries = this.#pending;
    this.#pending = [];
    this.#orRestart(() => this.#store.append(entries));
    this.#wakeBy(Math.max(Date.now() + SHIP_DELAY_MS, this.#quietUntil));
  }

  /** Setting an alarm is a billed write, so an earlier one is left as it is. */
  #wakeBy(time: number): void {
    if (time >= this.#alarmAt) return;
    this.#alarmAt = time;
    void this.#state.storage.setAlarm(time);
  }

  /** Memory that may be ahead of storage must not answer again. The next call loads the last commit. */
  #orRestart(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.#state.abort("commit failed");
      throw error;
    }
  }
}
