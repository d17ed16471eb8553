import { sellsCalls } from "../../core/chain/variables.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { networkOf } from "../../core/net/network.ts";
import { PAYMENT_HEADERS, RECOVERY_HEADER } from "../../core/x402/headers.ts";
import { countRate } from "../../services/limiter/rates.ts";
import type { HeaderGrant } from "../route.ts";
import type { Visit } from "../serve.ts";

/** The vendors' SDKs insist on a key, so this one means none. */
const NO_KEY = /^((Bearer +)?x402)?$/i;

export const BUYER_ADDRESS: Grant = {
  class: "address",
  use: "Counted, to limit a network to X402_RPM quotes and payments a minute.",
  kept: "For a minute, in a Limiter: a keyed digest of its network and the day.",
};

export const PAYMENT_GRANTS: HeaderGrant[] = [
  {
    names: Object.values(PAYMENT_HEADERS),
    class: "setting",
    use: "For a call with no key: an x402 payment, whose authorization is checked and sent to the chain.",
    kept: "The wallet, the amount and the call's id, in payments. In a Limiter, keyed digests: of the quoted request for five minutes, and of the wallet for one. For 24 hours, the reply, sealed in a Guard.",
  },
  {
    names: [RECOVERY_HEADER],
    class: "lookup",
    use: "A payer's signature, for the answer to a paid call to be sent again.",
    kept: "Nothing.",
  },
];

/**
 * Whether a request is one to sell a call to. If so it is counted, since its body is about to be read.
 * A payment names its payer in public, so none is asked for over Oblivious HTTP.
 */
export async function admitBuyer({ ctx, arrival, address }: Visit, headers: Headers): Promise<boolean> {
  if (!sellsCalls(ctx.config) || arrival === "ohttp" || arrival === "relay") return false;
  if (!["authorization", "x-api-key"].every((name) => NO_KEY.test(headers.get(name) ?? ""))) return false;
  const rate = { rpm: ctx.config.X402_RPM, who: "This address" };
  await countRate(ctx, { ...rate, of: ["x402", networkOf(address())] });
  return true;
}
