import { takingTurns } from "../../core/turns.ts";
import { type Contents, type Held, hasExpired, type Order, type WalletStore } from "./contents.ts";

/** A wallet's contents, and the only writer of its store. Each change is made at once, and then saved in turn. */
export class Purse {
  readonly #store: WalletStore;
  #contents: Contents;
  readonly #inTurn = takingTurns();

  constructor(store: WalletStore, contents: Contents) {
    this.#store = store;
    this.#contents = contents;
  }

  get tokens(): Held[] {
    return this.#contents.tokens;
  }

  get orders(): Order[] {
    return this.#contents.orders;
  }

  /** Nothing of an order may be sent before this returns. */
  async open(order: Order): Promise<void> {
    const taken = new Set(order.tokens);
    try {
      await this.#change({
        tokens: this.tokens.filter((held) => !taken.has(held)),
        orders: [...this.orders, order],
      });
    } catch (error) {
      await this.close(order, order.tokens).catch(() => null);
      throw error;
    }
  }

  /** If this is not saved, the store still has the order, and the gateway gives the same answer again. */
  async close(order: Order, gained: Held[]): Promise<void> {
    if (!this.orders.includes(order)) return;
    await this.#change({
      tokens: [...this.tokens, ...gained],
      orders: this.orders.filter((one) => one !== order),
    });
  }

  /** In one step, so that no crash leaves tokens that were shown among those that were not. */
  async replace(order: Order, next: Order): Promise<void> {
    const swap = (from: Order, to: Order) =>
      this.#change({ tokens: this.tokens, orders: this.orders.map((one) => (one === from ? to : one)) });
    try {
      await swap(order, next);
    } catch (error) {
      // Kept, it would be sent later with a seed that the store does not have.
      await swap(next, order).catch(() => null);
      throw error;
    }
  }

  dropExpired(presentEpoch: number): Promise<void> {
    const isLive = (one: Held | Order) => !hasExpired(one, presentEpoch);
    return this.#change({ tokens: this.tokens.filter(isLive), orders: this.orders.filter(isLive) });
  }

  async #change(change: Pick<Contents, "tokens" | "orders">): Promise<void> {
    this.#contents = { ...this.#contents, ...change };
    await this.#inTurn(() => this.#store.save(JSON.stringify(this.#contents)));
  }
}
