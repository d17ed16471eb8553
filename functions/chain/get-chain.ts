import * as z from "zod";
import { checksummed } from "../../core/chain/values.ts";
import { sellsCalls, venueOf } from "../../core/chain/variables.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { networkOf } from "../../core/x402/protocol.ts";
import { openChain } from "../../services/chain/chain.ts";
import { route } from "../route.ts";

const Chain = z.object({
  chain_id: z.int(),
  network: z.string().describe("CAIP-2."),
  token: z.object({ address: z.string(), name: z.string(), version: z.string(), decimals: z.literal(6) }),
  treasury: z.string().describe("Where deposits go."),
  anchors: z.string().nullable().describe("The contract that records each anchor's root."),
  finality: z.union([z.string(), z.int()]).describe("A block tag, or a number of blocks on top."),
  early_credit_usd: z
    .string()
    .describe("The most that an account is credited before its deposits are final."),
  min_withdrawal_usd: z.string().nullable().describe("Null if this gateway sends no money."),
  x402: z.boolean(),
  facilitator: z.boolean(),
});

export const getChain = route({
  method: "get",
  path: "/api/v1/chain",
  summary: "The chain, token and treasury by which this gateway is paid; null if it has none",
  access: "public",
  reply: z.object({ data: Chain.nullable() }),
  async handle({ ctx }) {
    const { config } = ctx;
    if (!venueOf(config)) return { data: null };
    const { chainId, token, treasury, domain } = await openChain(ctx);
    const data = {
      chain_id: chainId,
      network: networkOf(chainId, 2),
      token: { address: checksummed(token), ...domain, decimals: 6 as const },
      treasury: checksummed(treasury),
      anchors: config.CHAIN_ANCHORS ? checksummed(config.CHAIN_ANCHORS) : null,
      finality: config.CHAIN_FINALITY,
      early_credit_usd: formatUsd(config.CHAIN_EARLY_USD),
      min_withdrawal_usd: config.CHAIN_TREASURY_KEY ? formatUsd(config.CHAIN_MIN_PAYOUT_USD) : null,
      x402: sellsCalls(config),
      facilitator: config.FACILITATOR,
    };
    return { data };
  },
});
