import { haltOf, windowEnd } from "../../core/batches/batch.ts";
import { nextLine } from "../../core/batches/lines.ts";
import { MAX_BATCH_LINE_BYTES } from "../../core/limits.ts";
import { SECOND_MS } from "../../core/time.ts";
import { describeError, log } from "../../services/log.ts";
import { within } from "../../services/within.ts";
import { advance, canReadInputs, type Workshop } from "./line.ts";
import type { OpenLine } from "./store.ts";

/** A Worker may have six connections waiting for an answer, and Postgres needs one. */
const LINES_AT_ONCE = 5;
/** Running and waiting. So an outage uses up the tries of this many lines at a time, and not of all. */
const MAX_OPEN_LINES = 32;
/** Of the running lines and their likely replies, each of which is in memory several times over. */
const MAX_BYTES_AT_ONCE = MAX_BATCH_LINE_BYTES;
/** An alarm has a limit on its subrequests and its time, so it hands over to the next one. */
const STARTS_A_SHIFT = 200;
const SHIFT_MS = 5 * SECOND_MS;
const RECHECK_MS = 2 * SECOND_MS;

/** Decides which lines run when. A line goes on across alarms, so a slow one holds up no other. */
export class Runner {
  readonly #shop: Workshop;
  readonly #running = new Set<OpenLine>();
  #pausedUntil = 0;
  #largestResult = 0;
  readonly #anyStep = new Signal();
  readonly #anyEnd = new Signal();

  constructor(shop: Workshop) {
    this.#shop = shop;
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  get isDone(): boolean {
    return this.#shop.store.lines.size === 0 && !this.#hasMore;
  }

  /** When `work` next has something to do. */
  get dueAt(): number {
    const { store } = this.#shop;
    if (!this.isIdle || this.isDone) return 0;
    const waiting = [...store.lines.values()].map((line) => this.#dueAt(line));
    const windowEnds = haltOf(store.batch, Date.now()) ? Infinity : windowEnd(store.batch);
    return Math.min(...waiting, this.#mayTakeMore ? this.#dueAt() : Infinity, windowEnds);
  }

  /** One alarm's share of the work. */
  async work(): Promise<void> {
    const until = Date.now() + SHIFT_MS;
    for (let starts = 0; starts < STARTS_A_SHIFT && Date.now() < until; ) {
      const line = this.#running.size < LINES_AT_ONCE ? this.#pick() : null;
      if (line && this.#hasRoomFor(line)) {
        starts++;
        void this.#run(line);
      } else if (this.isIdle) {
        return;
      } else {
        await within(SECOND_MS, this.#anyStep.next);
      }
    }
  }

  get #hasMore(): boolean {
    const { batch, lines } = this.#shop.store;
    return batch.completed + batch.failed + lines.size < batch.total && canReadInputs(this.#shop);
  }

  get #mayTakeMore(): boolean {
    return this.#hasMore && this.#shop.store.lines.size < MAX_OPEN_LINES;
  }

  /** For an open line, or else for a new one. Once the batch is halted, only a question to the account can need a wait. */
  #dueAt(line?: OpenLine): number {
    if (line?.callId) return line.notBefore;
    return haltOf(this.#shop.store.batch, Date.now()) ? 0 : Math.max(line?.notBefore ?? 0, this.#pausedUntil);
  }

  #pick(): OpenLine | null {
    const { store, contents } = this.#shop;
    const now = Date.now();
    for (const line of store.lines.values())
      if (!this.#running.has(line) && this.#dueAt(line) <= now) return line;
    if (!this.#mayTakeMore || this.#dueAt() > now) return null;

    const next = nextLine(contents.file(store.batch.fileBytes), store.state.next);
    if (!next) throw new RangeError("the file has fewer lines than were counted");
    const line = { ...next, tries: 0, waits: 0, notBefore: 0, callId: null };
    store.saveLine(line);
    store.update({}, { next: { offset: next.end, number: next.number } });
    return line;
  }

  #hasRoomFor(line: OpenLine): boolean {
    const sizes = [line, ...this.#running].map(({ offset, end }) => end - offset + this.#largestResult);
    return this.isIdle || sizes.reduce((sum, size) => sum + size) <= MAX_BYTES_AT_ONCE;
  }

  async #run(line: OpenLine): Promise<void> {
    this.#running.add(line);
    const anotherEnded = this.#anyEnd.next;
    try {
      const outcome = await advance(this.#shop, line);
      if (outcome.kind === "ended") {
        this.#largestResult = Math.max(this.#largestResult, outcome.resultBytes);
        this.#anyEnd.fire();
      }
      // It keeps its place meanwhile, so that no more lines are sent at a full cap.
      if (outcome.kind === "crowded_out") await within(RECHECK_MS, anotherEnded);
      // Only a line's first wait stops the others, or one that a provider always refuses would stop them for good.
      if (outcome.kind === "wait" && line.waits === 1)
        this.#pausedUntil = Math.max(this.#pausedUntil, line.notBefore);
    } catch (error) {
      log("background_failed", { task: "batch_line", ...describeError(error) });
      line.notBefore = Date.now() + RECHECK_MS;
    } finally {
      this.#running.delete(line);
      this.#anyStep.fire();
    }
  }
}

/** Something that happens again and again. */
class Signal {
  #pending = Promise.withResolvers<void>();

  get next(): Promise<void> {
    return this.#pending.promise;
  }

  fire(): void {
    this.#pending.resolve();
    this.#pending = Promise.withResolvers();
  }
}
