import { fail } from "../../core/errors.ts";
import { isSameSecret } from "../../core/secrets.ts";
import type { Context } from "../../services/context.ts";
import type { HeaderGrant } from "../route.ts";
import type { Visit } from "../serve.ts";

const ONION_HEADER = "x-waybill-onion-secret";

/** Read on every route. */
export const ONION: HeaderGrant = {
  names: [ONION_HEADER],
  class: "setting",
  use: "Compared with ONION_SECRET, to know that the operator's onion proxy sent the request. No address is read then.",
  kept: "Nothing.",
};

export function arrivalOf({ config }: Context, headers: Headers): Pick<Visit, "arrival" | "address"> {
  const presented = headers.get(ONION_HEADER);
  if (presented === null)
    return { arrival: "direct", address: () => headers.get("cf-connecting-ip") ?? peerOf(config) };
  if (config.ONION_SECRET && isSameSecret(presented, config.ONION_SECRET))
    return { arrival: "onion", address: () => null };
  const message =
    "X-Waybill-Onion-Secret is not this gateway's ONION_SECRET. The operator must set the same in both.";
  return fail("invalid_relay_key", message);
}

/** The local stack listens only on loopback, and nothing before it names the caller. */
function peerOf({ ON_CLOUDFLARE }: Context["config"]): string | null {
  return ON_CLOUDFLARE ? null : "127.0.0.1";
}
