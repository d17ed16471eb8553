import { GatewayError } from "../gateway-client.ts";
import { type Held, type Order, WalletError } from "./contents.ts";
import type { Issuer } from "./issuer.ts";
import { tokensFrom } from "./orders.ts";

/** A call whose caller has left takes a moment to settle. */
const PAUSES_MS = [0, 100, 400, 1500];

/** `shown` tokens are unspent, and need an order of their own to be exchanged. */
type Fate = { fresh: Held[] } | { shown: Held[] };

/** What an order's tokens have become, wherever its sending ended. Null while a call still has them. */
export async function recover(issuer: Issuer, order: Order): Promise<Fate | null> {
  for (const pauseMs of PAUSES_MS) {
    if (pauseMs > 0) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    const { states, spend } = await issuer.status(order);
    if (spend) return { fresh: changeOf(order, spend.change) };
    if (states.includes("in_use")) continue;
    const unspent = order.tokens.filter((_, index) => states[index] === "unspent");
    if (unspent.length === 0) return { fresh: [] };
    // A set is taken whole or not at all, so with one token gone no late request can take the rest.
    if (unspent.length < order.tokens.length) return { shown: unspent };
    try {
      // Shown again, they would join two calls. And a late request could still spend them.
      return { fresh: tokensFrom(order, await issuer.exchange(order)) };
    } catch (error) {
      const type = error instanceof GatewayError ? error.type : null;
      if (type === "token_key_retired") {
        issuer.forgetKeys();
        return { shown: unspent };
      }
      if (!type?.startsWith("token_")) throw error;
    }
  }
  return null;
}

/** A copy of the wallet may have spent the same set, and its change is then not for these blinds. */
function changeOf(order: Order, signatures: (string | null)[]): Held[] {
  try {
    return tokensFrom(order, signatures);
  } catch (error) {
    if (error instanceof WalletError) return [];
    throw error;
  }
}
