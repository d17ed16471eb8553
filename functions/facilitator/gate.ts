import { fail } from "../../core/errors.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { networkOf } from "../../core/net/network.ts";
import { requireVenue } from "../../services/chain/chain.ts";
import type { Context } from "../../services/context.ts";
import { countRate } from "../../services/limiter/rates.ts";

export const ADDRESS: Grant = {
  class: "address",
  use: "Counted, to limit a network to FACILITATOR_RPM requests a minute.",
  kept: "For a minute, in a Limiter: a keyed digest of its network and the day.",
};

async function gate(ctx: Context, address: string | null): Promise<void> {
  if (!ctx.config.FACILITATOR)
    fail("not_found", "This gateway is not a facilitator. Its operator can make it one.");
  requireVenue(ctx);
  const rate = { rpm: ctx.config.FACILITATOR_RPM, who: "This address" };
  await countRate(ctx, { ...rate, of: ["facilitator", networkOf(address)] });
}

/** What every route under /facilitator declares. */
export const GATED = {
  access: "public",
  gate,
  maxBodyBytes: 64 * 1024,
  reads: { address: ADDRESS },
} as const;
