import { SECOND_MS } from "../core/time.ts";
import type { Context } from "./context.ts";

const REFRESH_MS = 30 * SECOND_MS;
/** How long requests wait for another's first load before they try one of their own. */
const FIRST_LOAD_PATIENCE_MS = 2 * SECOND_MS;
const REFRESH_PATIENCE_MS = 5 * SECOND_MS;
const POLL_MS = 5;

/**
 * A value that an isolate keeps and refreshes in the background, and goes on serving while its
 * source is down. It shares values between requests and never a promise, which would die with the
 * request that made it.
 */
export class Refreshed<Value> {
  readonly #name: string;
  readonly #load: (ctx: Context) => Promise<Value>;
  #value: Value | undefined;
  #startedAt = 0;
  #loadedAt = 0;
  #loadsStarted = 0;
  #loadsRunning = 0;
  #newestLoad = 0;

  constructor(name: string, load: (ctx: Context) => Promise<Value>) {
    this.#name = name;
    this.#load = load;
  }

  async get(ctx: Context): Promise<Value> {
    const age = () => Date.now() - this.#startedAt;
    while (this.#value === undefined && this.#loadsRunning > 0 && age() < FIRST_LOAD_PATIENCE_MS) {
      await scheduler.wait(POLL_MS);
    }
    if (this.#value === undefined) return this.reload(ctx);
    if (age() >= REFRESH_MS) ctx.background(this.#name, this.reload(ctx));
    return this.#value;
  }

  /** For a decision that an idle isolate's old copy must not make. It gives the refresh a few seconds. */
  async recent(ctx: Context): Promise<Value> {
    const first = await this.get(ctx);
    const isOld = () => Date.now() - this.#loadedAt >= 2 * REFRESH_MS;
    while (isOld() && this.#loadsRunning > 0 && Date.now() - this.#startedAt < REFRESH_PATIENCE_MS) {
      await scheduler.wait(POLL_MS);
    }
    return this.#value ?? first;
  }

  /** Call this after a write, so that the isolate which made it sees it at once. */
  async reload(ctx: Context): Promise<Value> {
    const load = ++this.#loadsStarted;
    this.#startedAt = Date.now();
    this.#loadsRunning++;
    try {
      const value = await this.#load(ctx);
      // A slow refresh from before a write must not replace the reload that followed the write.
      if (load > this.#newestLoad)
        [this.#value, this.#newestLoad, this.#loadedAt] = [value, load, Date.now()];
      return value;
    } finally {
      this.#loadsRunning--;
    }
  }
}
