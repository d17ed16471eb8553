import * as z from "zod";
import { Address, checksummed, type Hex } from "../../core/chain/values.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { Signed } from "../../core/x402/protocol.ts";
import { readFloat } from "../../db/queries/facilitator.ts";
import type { Context } from "../../services/context.ts";
import { topUp } from "../../services/facilitator/floats.ts";
import { floatOf } from "../../services/facilitator/gas.ts";
import { toTheEnd } from "../../services/to-the-end.ts";
import { route } from "../route.ts";
import { ADDRESS, GATED } from "./gate.ts";
import { presentSettlement, Settlement } from "./settlements.ts";

const Seller = z.object({ pay_to: Address });

const Float = z.object({
  pay_to: z.string(),
  balance_usd: z.string(),
  funded_usd: z.string(),
  debited_usd: z.string().describe("With what is reserved for payments that are on their way."),
  minimum_usd: z.string().describe("A payment below this needs the float, and a top-up is at least this."),
  enabled: z.boolean().describe("Whether this facilitator takes floats."),
});

async function presentFloat(ctx: Context, seller: Hex): Promise<z.input<typeof Float>> {
  const { balancePico, fundedPico, debitedPico } = await readFloat(ctx.db, await floatOf(ctx, seller));
  return {
    pay_to: checksummed(seller),
    balance_usd: formatUsd(balancePico),
    funded_usd: formatUsd(fundedPico),
    debited_usd: formatUsd(debitedPico),
    minimum_usd: formatUsd(ctx.config.FACILITATOR_MIN_USD),
    enabled: Boolean(ctx.config.CHAIN_COIN_USD),
  };
}

export const getFloat = route({
  ...GATED,
  method: "get",
  path: "/facilitator/floats/{pay_to}",
  summary: "A seller's gas float",
  params: Seller,
  reply: z.object({ data: Float }),
  handle: async ({ ctx, params }) => ({ data: await presentFloat(ctx, params.pay_to) }),
});

export const topUpFloat = route({
  ...GATED,
  method: "post",
  path: "/facilitator/floats/{pay_to}",
  summary: "Fund a seller's gas float with an authorization to the treasury",
  reads: {
    address: ADDRESS,
    body: {
      class: "setting",
      use: "A payer's authorization is checked and sent to the chain.",
      kept: "The payer's wallet and the amount, in payments, transfers and postings. The transaction, in transactions. The seller's wallet, in accounts and audit.",
    },
  },
  params: Seller,
  body: Signed,
  reply: z.object({ data: Float.extend({ settlement: Settlement }) }),
  async handle({ ctx, params, body }) {
    const settlement = presentSettlement(await toTheEnd(ctx, "x402", topUp(ctx, params.pay_to, body)));
    return { data: { ...(await presentFloat(ctx, params.pay_to)), settlement } };
  },
});
