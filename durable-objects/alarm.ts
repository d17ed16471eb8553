import { SECOND_MS } from "../core/time.ts";

/** An alarm for any time that has passed rings at once. */
const AT_ONCE = 1;
/** An alarm that has been due for this long without ringing may have been dropped. */
const PATIENCE_MS = 5 * SECOND_MS;

/** Leaves an alarm that is about to ring as it is: setting it again is a billed write, and workerd logs a warning. */
export class Alarm {
  readonly #storage: { setAlarm(time: number): Promise<void> };
  #dueSince = -Infinity;

  constructor(storage: { setAlarm(time: number): Promise<void> }) {
    this.#storage = storage;
  }

  async set(time: number, now = Date.now()): Promise<void> {
    const isDue = time <= now;
    if (isDue && now < this.#dueSince + PATIENCE_MS) return;
    this.#dueSince = isDue ? now : -Infinity;
    await this.#storage.setAlarm(isDue ? AT_ONCE : time);
  }

  rang(): void {
    this.#dueSince = -Infinity;
  }
}
