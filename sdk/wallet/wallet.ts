import { formatUsd, type Pico, parseUsd } from "../../core/money/pico.ts";
import {
  changeValuesFor,
  LARGEST_PICO,
  SMALLEST_PICO,
  splitAmount,
  sumPico,
} from "../../core/tokens/denominations.ts";
import { datesOf, epochAt } from "../../core/tokens/epochs.ts";
import { MAX_TOKENS_A_BODY, MAX_TOKENS_A_CALL } from "../../core/tokens/limits.ts";
import { GatewayError } from "../gateway-client.ts";
import { tokensToCover, tokensToTidy, valuesToBuy } from "./choose.ts";
import { type Held, type Order, WalletError, worthOf } from "./contents.ts";
import type { Issuer } from "./issuer.ts";
import { newOrder, tokensFrom } from "./orders.ts";
import type { Purse } from "./purse.ts";
import { recover } from "./recover.ts";

/** About $4,400, in a thousand tokens. */
const MAX_PURCHASE_PICO = 1000n * LARGEST_PICO;

/** About $0.07: what one token should cover, for a call whose hold is not known. */
const USUAL_HOLD_PICO = 1n << 36n;

/** What a wallet's owner can do with it. Amounts are decimal strings of USD. */
export interface Wallet {
  /** `pending_usd` is in calls and purchases whose end is not known yet. */
  balance(): { usd: string; pending_usd: string; tokens: number };
  /** Buys tokens of one size for up to this amount. First it finishes any purchase that lost its reply. */
  buy(usd: string, apiKey: string): Promise<void>;
  /** The same, for what the wallet lacks of this amount. */
  fill(usd: string, apiKey: string): Promise<void>;
  /** Fetches lost change, renews tokens that are near expiry, and merges small ones. Each call is followed by this. */
  tidy(): Promise<void>;
}

/** Keeps every token in exactly one place, through concurrent calls and crashes. */
export class TokenWallet implements Wallet {
  readonly #purse: Purse;
  readonly #issuer: Issuer;
  /** The orders that are being worked on, each with its end. Any other has been left by a crash or a failure. */
  readonly #busy = new Map<Order, { ended: Promise<void>; end(): void }>();
  #chores: Promise<unknown> = Promise.resolve();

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

  buy(usd: string, apiKey: string): Promise<void> {
    return this.#inTurn(() => this.#buy(() => amountOf(usd), apiKey));
  }

  fill(usd: string, apiKey: string): Promise<void> {
    const owned = () => worthOf([...this.#spendable, ...this.#purse.orders.flatMap(({ tokens }) => tokens)]);
    return this.#inTurn(() => this.#buy(() => amountOf(usd) - owned(), apiKey));
  }

  tidy(): Promise<void> {
    return this.#inTurn(async () => {
      const left = this.#purse.orders.filter((order) => order.tokens.length > 0 && !this.#busy.has(order));
      for (const order of left) await this.finish(order);
      const due = () => tokensToTidy(this.#purse.tokens, epochAt(Date.now()));
      for (let rounds = this.#purse.tokens.length; rounds > 0 && due().length > 0; rounds--) {
        if (!(await this.#exchange(due))) return;
      }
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
      if (this.#busy.size > 0) await Promise.race([...this.#busy.values()].map(({ ended }) => ended));
      else if (hasTidied) return null;
      else hasTidied = await this.tidy().then(() => true);
    }
  }

  /** `change` is from a whole reply. Without it the gateway is asked. An order that cannot end is left for `tidy`. */
  async finish(order: Order, change?: (string | null)[]): Promise<void> {
    if (!this.#busy.has(order)) this.#markBusy(order);
    try {
      const gained = change ? tokensFrom(order, change) : await recover(this.#issuer, order);
      if (gained) await this.#purse.close(order, gained);
    } finally {
      this.#markIdle(order);
    }
  }

  get #spendable(): Held[] {
    return this.#purse.tokens.filter(({ epoch }) => Date.now() < datesOf(epoch).redeemsUntil);
  }

  async #buy(amount: () => Pico, apiKey: string): Promise<void> {
    for (const order of this.#purse.orders.filter(({ tokens }) => tokens.length === 0))
      await this.#pay(order, apiKey, false);
    const values = amount() < SMALLEST_PICO ? [] : valuesToBuy(amount());
    while (values.length > 0) {
      const order = newOrder(await this.#issuer.keys(), values.splice(0, MAX_TOKENS_A_BODY), []);
      await this.#purse.open(order);
      await this.#pay(order, apiKey, true);
    }
  }

  async #pay(order: Order, apiKey: string, isNew: boolean): Promise<void> {
    try {
      await this.#purse.close(order, tokensFrom(order, await this.#issuer.buy(order, apiKey)));
    } catch (error) {
      if (!(error instanceof GatewayError) || error.status >= 500) throw error;
      const isRetired = error.type === "token_key_retired";
      if (isRetired) this.#issuer.forgetKeys();
      // An earlier sending may have been charged, and then the right key can still collect it for nothing.
      const isOver = isNew || isRetired || error.status === 402;
      if (isOver) await this.#purse.close(order, []);
      if (isNew || !isOver) throw error;
    }
  }

  /** True if the tokens are gone. They are chosen only once the keys are here, since a call may take some meanwhile. */
  async #exchange(choose: () => Held[]): Promise<boolean> {
    const keys = await this.#issuer.keys();
    const tokens = choose();
    if (tokens.length === 0) return false;
    await this.finish(await this.#open(newOrder(keys, splitAmount(worthOf(tokens)), tokens)));
    return !tokens.every((held) => this.#purse.tokens.includes(held));
  }

  async #open(order: Order): Promise<Order> {
    this.#markBusy(order);
    await this.#purse.open(order).catch((error) => {
      this.#markIdle(order);
      throw error;
    });
    return order;
  }

  #markBusy(order: Order): void {
    let end = () => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#busy.set(order, { ended, end });
  }

  #markIdle(order: Order): void {
    this.#busy.get(order)?.end();
    this.#busy.delete(order);
  }

  #inTurn(chore: () => Promise<void>): Promise<void> {
    const done = this.#chores.then(chore);
    this.#chores = done.catch(() => null);
    return done;
  }
}

function amountOf(usd: string): Pico {
  const amountPico = parseUsd(usd) ?? 0n;
  if (amountPico >= SMALLEST_PICO && amountPico <= MAX_PURCHASE_PICO) return amountPico;
  const range = `${formatUsd(SMALLEST_PICO)} to ${formatUsd(MAX_PURCHASE_PICO)}`;
  throw new WalletError(`The amount must be in USD, from ${range}, such as "2.50".`);
}
