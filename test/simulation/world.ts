import { setImmediate as settled } from "node:timers/promises";

/** Mulberry32. */
export function randomFrom(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (bound) => Math.floor(next() * bound);
  return { below, chance: (odds) => next() < odds, oneOf: (items) => items[below(items.length)] };
}

/** Time, and everything that is waiting for it. Nothing in a simulation happens but by one of these events. */
export class World {
  /** Timers go by this, and `Date.now()` by this and the skew. */
  elapsedMs = 0;
  skewMs = Date.UTC(2030, 0, 31, 23, 58);
  /** The latest first, so that the next is popped. */
  #events = [];

  now = () => this.skewMs + this.elapsedMs;

  after(delayMs, name, run) {
    const event = { at: this.elapsedMs + delayMs, name, run };
    this.#events.splice(this.#events.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
    return event;
  }

  cancel(event) {
    const index = this.#events.indexOf(event);
    if (index >= 0) this.#events.splice(index, 1);
  }

  wait = (delayMs, name = "timer") => new Promise((resolve) => this.after(delayMs, name, resolve));

  get isIdle() {
    return this.#events.length === 0;
  }

  /** Runs the next event and all that follows from it at once, and gives its name. */
  async step() {
    const { at, name, run } = this.#events.pop();
    this.elapsedMs = at;
    await run();
    await settled();
    return name;
  }

  globals(more) {
    const { now } = this;
    const setTimeout = (run, delayMs) => this.after(delayMs, "timer", run);
    return {
      Date: class extends Date {
        static now = now;
      },
      // Node 20 lacks this one.
      Promise: class extends Promise {
        static withResolvers() {
          const parts = {};
          parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
          return parts;
        }
      },
      AbortSignal: { timeout() {} },
      scheduler: { wait: (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs)) },
      setTimeout,
      clearTimeout: (event) => this.cancel(event),
      ...more,
    };
  }
}
