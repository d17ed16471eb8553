import { formatUsd, type Pico, sumPico } from "../../core/money/pico.ts";
import { HOUR_MS } from "../../core/time.ts";
import { changeValuesFor, splitAmount } from "../../core/tokens/denominations.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import { MAX_TOKENS_A_BODY, MAX_TOKENS_A_CALL } from "../../core/tokens/limits.ts";
import { takingTurns } from "../../core/turns.ts";
import { Busy } from "./busy.ts";
import { tokensToCover, tokensToTidy, valuesToBuy } from "./choose.ts";
import { type Held, hasExpired, type Order, worthOf } from "./contents.ts";
import type { Issuer } from "./issuer.ts";
import { exchangeOf, newOrder, tokensFrom } from "./orders.ts";
import { amountOf, purchase } from "./purchases.ts";
import type { Purse } from "./purse.ts";
import { recover } from "./recover.ts";

/** About $0.07: what one token should cover, for a call whose hold is not known. */
const USUAL_HOLD_PICO = 1n << 36n;

/** What a wallet's owner can do with it. Amounts are decimal strings of USD. */
export interface Wallet {
  /** `pending_usd` is in calls and purchases whose end is not known yet. */
  balance(): { usd: string; pending_usd: string; tokens: number };
  /** Buys tokens of one size for up to this amount. First it finishes any purchase that lost its reply. */
  buy(usd: string, apiKey: string): Promise<void>;
  /** The same tokens, but only as many as the wallet lacks of this amount. */
  fill(usd: string, apiKey: string): Promise<void>;
  /** Fetches lost change, renews tokens that are near expiry, and merges small ones. Each call is followed by this. */
  tidy(): Promise<void>;
}

/** Keeps every token in exactly one place, through concurrent calls and crashes. */
export class TokenWallet implements Wallet {
  readonly #purse: Purse;
  readonly #issuer: Issuer;
  readonly #busy = new Busy();
  readonly #inTurn = takingTurns();
  readonly #askedAt = new WeakMap<Order, number>();

  constructor(purse: Purse, issuer: Issuer) {
    this.#purse = purse;
    this.#issuer = issuer;
  }

  balance() {
    const pending = sumPico(
      this.#purse.orders.map(({ tokens, wanted }) => worthOf(tokens) || worthOf(wanted)),
    );
    const free = this.#spendable;
    return { usd: formatUsd(worthOf(free)), pending_usd: formatUsd(pending), tokens: free.length };
  }

  async buy(usd: string, apiKey: string): Promise<void> {
    const values = valuesToBuy(amountOf(usd));
    await this.#inTurn(() => purchase(this.#purse, this.#issuer, apiKey, () => values));
  }

  async fill(usd: string, apiKey: string): Promise<void> {
    const amountPico = amountOf(usd);
    await this.#inTurn(() =>
      purchase(this.#purse, this.#issuer, apiKey, () => valuesToBuy(amountPico, this.#ownedPico)),
    );
  }

  tidy(): Promise<void> {
    return this.#tidy(() => true);
  }

  /** The same tokens, shown after each call, would join those calls. So an order is asked about once an hour. */
  tidyAfterCall(): Promise<void> {
    return this.#tidy((order) => Date.now() - (this.#askedAt.get(order) ?? 0) >= HOUR_MS);
  }

  #tidy(mayAsk: (order: Order) => boolean): Promise<void> {
    return this.#inTurn(async () => {
      await this.#dropExpired();
      // An order that cannot end must not keep the other tokens from being renewed.
      const failures: unknown[] = [];
      const left = this.#purse.orders.filter((order) => order.tokens.length > 0 && !this.#busy.has(order));
      for (const order of left.filter(mayAsk)) {
        this.#askedAt.set(order, Date.now());
        await this.finish(order).catch((error) => failures.push(error));
      }
      const due = () => tokensToTidy(this.#purse.tokens, epochAt(Date.now()));
      for (let rounds = this.#purse.tokens.length; rounds > 0 && due().length > 0; rounds--)
        await this.#exchange(due);
      if (failures.length > 0) throw failures[0];
    });
  }

  /**
   * Sets tokens aside for a call, which must then `finish` the order. They are worth at least
   * `leastPico`, and the `likelyPico` of its hold if the wallet can. Null if it will never have the least.
   */
  async take(leastPico: Pico, likelyPico: Pico | undefined, signal: AbortSignal): Promise<Order | null> {
    let hasTidied = false;
    for (;;) {
      const keys = await this.#issuer.keys();
      signal.throwIfAborted();
      const set = likelyPico
        ? tokensToCover(this.#spendable, likelyPico, MAX_TOKENS_A_CALL)
        : tokensToCover(this.#spendable, USUAL_HOLD_PICO, 1);
      if (worthOf(set) >= leastPico) return this.#open(newOrder(keys, changeValuesFor(worthOf(set)), set));

      const many = () => tokensToCover(this.#spendable, leastPico, MAX_TOKENS_A_BODY);
      const canMerge =
        worthOf(this.#spendable) >= leastPico && splitAmount(worthOf(many())).length < many().length;
      if (canMerge && (await this.#exchange(many))) continue;
      if (!this.#busy.isEmpty && this.#ownedPico >= leastPico) await this.#busy.wait(signal);
      else if (hasTidied) return null;
      else hasTidied = await this.tidy().then(() => true);
    }
  }

  /**
   * Gives the tokens that the order has become. `change` is from a whole reply, and without it the gateway
   * is asked. Null for an order that cannot end yet, which is left for `tidy`.
   */
  async finish(order: Order, change?: (string | null)[]): Promise<Held[] | null> {
    this.#busy.add(order);
    try {
      const fate = change ? { fresh: tokensFrom(order, change) } : await recover(this.#issuer, order);
      if (!fate) return null;
      if ("shown" in fate) return await this.#exchangeShown(order, fate.shown);
      await this.#purse.close(order, fate.fresh);
      return fate.fresh;
    } finally {
      this.#busy.end(order);
    }
  }

  get #spendable(): Held[] {
    return this.#purse.tokens.filter((held) => !hasExpired(held, epochAt(Date.now())));
  }

  /** The most that the wallet can have once its calls have ended. */
  get #ownedPico(): Pico {
    return worthOf([...this.#spendable, ...this.#purse.orders.flatMap(({ tokens }) => tokens)]);
  }

  /** The gateway forgets old keys, and then refuses to speak of any set with such a token in it. */
  async #dropExpired(): Promise<void> {
    const all = [...this.#purse.tokens, ...this.#purse.orders];
    if (!all.some((one) => hasExpired(one, epochAt(Date.now())))) return;
    // By the gateway's epoch, so that a wrong clock destroys nothing.
    await this.#purse.dropExpired((await this.#issuer.keys()).epoch);
  }

  /** False if there are none. They are chosen only once the keys are here, since a call may take some meanwhile. */
  async #exchange(choose: () => Held[]): Promise<boolean> {
    const keys = await this.#issuer.keys();
    const tokens = choose();
    if (tokens.length > 0) await this.finish(await this.#open(exchangeOf(keys, tokens)));
    return tokens.length > 0;
  }

  /** Each round has fewer tokens or another epoch, so this ends. */
  async #exchangeShown(order: Order, shown: Held[]): Promise<Held[] | null> {
    const next = exchangeOf(await this.#issuer.keys(), shown);
    if (next.epoch === order.epoch && shown.length === order.tokens.length) return null;
    this.#busy.add(next);
    try {
      await this.#purse.replace(order, next);
      return await this.finish(next);
    } finally {
      this.#busy.end(next);
    }
  }

  async #open(order: Order): Promise<Order> {
    this.#busy.add(order);
    await this.#purse.open(order).catch((error) => {
      this.#busy.end(order);
      throw error;
    });
    return order;
  }
}
