import { retryAfterFault } from "../../services/courier/platform.ts";
import { describeError, log } from "../../services/log.ts";

/** When to take the next step: 0 for at once, and infinite if there is nothing to do. */
export type Due = number;

export interface Chore {
  /** Since when its next piece of work has waited. Null if it has none. */
  since(): number | null;
  step(): Promise<Due>;
}

/** Runs a chore's steps one at a time for as long as they are due, and backs off when one fails. */
export class Pump {
  readonly #task: string;
  readonly #chore: Chore;
  #retryAt = 0;
  #wakes = 0;
  #running: Promise<void> | null = null;

  constructor(task: string, chore: Chore) {
    this.#task = task;
    this.#chore = chore;
  }

  /** It never rejects. */
  get running(): Promise<void> | null {
    return this.#running;
  }

  get dueAt(): Due {
    if (this.#running) return 0;
    return this.#chore.since() === null ? Infinity : this.#retryAt;
  }

  /** Something has changed, so a wait may be over. */
  wake(): void {
    this.#wakes++;
    this.#retryAt = 0;
    this.runIfDue();
  }

  runIfDue(): void {
    if (this.#running || this.dueAt > Date.now()) return;
    // It starts after its caller's writes, which commit together.
    this.#running = Promise.resolve()
      .then(() => this.#run())
      .catch((error) => log("background_failed", { task: this.#task, ...describeError(error) }))
      .finally(() => {
        this.#running = null;
      });
  }

  async #run(): Promise<void> {
    while (this.#retryAt <= Date.now()) {
      const [since, wakes] = [this.#chore.since(), this.#wakes];
      if (since === null) return;
      const due = await this.#chore.step().catch((error) => retryAfterFault(this.#task, error, since));
      this.#retryAt = wakes === this.#wakes ? due : 0;
    }
  }
}
