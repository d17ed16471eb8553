import * as z from "zod";
import { networkOf } from "../../core/net/network.ts";
import { ExchangeRequest, Signed, TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { EXCHANGES_A_MINUTE } from "../../core/tokens/limits.ts";
import { countRate } from "../../services/limiter/rates.ts";
import { toTheEnd } from "../../services/to-the-end.ts";
import { exchange } from "../../services/tokens/exchange.ts";
import { route } from "../route.ts";

export const exchangeTokens = route({
  method: "post",
  path: TOKEN_PATHS.exchange,
  summary: "Exchange blind tokens for new ones of the same value",
  access: "public",
  reads: {
    body: {
      class: "setting",
      use: "Tokens, which are spent, and blinded requests, which are signed.",
      kept: "Digests of the tokens, in a Till and in token_spends, and the signatures, until they expire.",
    },
    address: {
      class: "address",
      use: "Limits the rate of exchanges, which are free.",
      kept: "A count under a keyed digest that changes daily, in memory only.",
    },
  },
  body: ExchangeRequest,
  reply: z.object({ data: Signed }),
  async handle({ ctx, body, address, arrival }) {
    // Other callers have no address, and a limit that they shared would let one lock up the tokens of all.
    if (arrival === "direct") {
      const rate = { rpm: EXCHANGES_A_MINUTE, who: "This address" };
      await countRate(ctx, { ...rate, of: ["exchange", networkOf(address())] });
    }
    // A caller who leaves must not leave the tokens in use.
    return { data: await toTheEnd(ctx, "exchange", exchange(ctx, body)) };
  },
});
