import { formatUsd, type Pico, parseUsd } from "../../core/money/pico.ts";
import { LARGEST_PICO, SMALLEST_PICO } from "../../core/tokens/denominations.ts";
import { MAX_TOKENS_A_BODY } from "../../core/tokens/limits.ts";
import { GatewayError } from "../gateway-client.ts";
import { type Order, WalletError } from "./contents.ts";
import type { Issuer } from "./issuer.ts";
import { newOrder, tokensFrom } from "./orders.ts";
import type { Purse } from "./purse.ts";

/** About $4,400, in a thousand tokens. */
const MAX_PURCHASE_PICO = 1000n * LARGEST_PICO;

export function amountOf(usd: string): Pico {
  const amountPico = parseUsd(usd) ?? 0n;
  if (amountPico >= SMALLEST_PICO && amountPico <= MAX_PURCHASE_PICO) return amountPico;
  const range = `${formatUsd(SMALLEST_PICO)} to ${formatUsd(MAX_PURCHASE_PICO)}`;
  throw new WalletError(`The amount must be in USD, from ${range}, such as "2.50".`);
}

/** Finishes any purchase that lost its reply, and only then chooses what to buy. */
export async function purchase(purse: Purse, issuer: Issuer, apiKey: string, choose: () => Pico[]) {
  async function pay(order: Order, isNew: boolean): Promise<void> {
    try {
      await purse.close(order, tokensFrom(order, await issuer.buy(order, apiKey)));
    } catch (error) {
      // A relay that sent the request twice can pass on the refusal of the copy, after the first was charged.
      if (!(error instanceof GatewayError) || error.status >= 500 || error.type === "replayed") throw error;
      const isRetired = error.type === "token_key_retired";
      if (isRetired) issuer.forgetKeys();
      // An earlier sending may have been charged, and then the right key can still collect it for nothing.
      const isOver = isNew || isRetired || error.status === 402;
      if (isOver) await purse.close(order, []);
      if (isNew || !isOver) throw error;
    }
  }

  for (const order of purse.orders.filter(({ tokens }) => tokens.length === 0)) await pay(order, false);
  const values = choose();
  while (values.length > 0) {
    const order = newOrder(await issuer.keys(), values.splice(0, MAX_TOKENS_A_BODY), []);
    await purse.open(order);
    await pay(order, true);
  }
}
