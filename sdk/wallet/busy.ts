import type { Order } from "./contents.ts";

/** The orders that are being worked on. Any other has been left by a crash or a failure. */
export class Busy {
  readonly #orders = new Set<Order>();
  readonly #waiters = new Set<() => void>();

  get isEmpty(): boolean {
    return this.#orders.size === 0;
  }

  has(order: Order): boolean {
    return this.#orders.has(order);
  }

  add(order: Order): void {
    this.#orders.add(order);
  }

  end(order: Order): void {
    this.#orders.delete(order);
    for (const wake of this.#waiters) wake();
  }

  /** Until some order ends, or the caller leaves. */
  wait(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        this.#waiters.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.#waiters.add(wake);
      signal.addEventListener("abort", wake);
      if (signal.aborted) wake();
    });
  }
}
