import * as z from "zod";
import type { Grant } from "../../core/inventory/declarations.ts";
import { networkOf } from "../../core/net/network.ts";
import type { Context } from "../../services/context.ts";
import { countRate } from "../../services/limiter/rates.ts";
import type { SignedIn } from "../../services/teams/browsers.ts";
import type { HeaderGrant } from "../route.ts";
import { presentSignIn, SignIn } from "./shapes.ts";

// What signing in with a passkey and with a wallet have in common.

/** Room for an office behind one address, at the start of its day. */
const PROOFS_A_MINUTE = 300;

export const ADDRESS: Grant = {
  class: "address",
  use: `Counted, to limit a network to ${PROOFS_A_MINUTE} tries a minute.`,
  kept: "For a minute, in a Limiter: a keyed digest of its network and the day.",
};

export const USER_AGENT: HeaderGrant = {
  names: ["user-agent"],
  class: "setting",
  use: "Matched against fixed lists, to tell a member's browsers apart.",
  kept: "The names of the browser's family and of its system, in api_keys and audit. No version, and none of its own text.",
};

export const SignedInReply = z.object({
  data: SignIn,
  key: z.string().describe("An API key that lasts 12 hours. It is shown only here."),
});

export async function limited(ctx: Context, address: string | null, prove: () => Promise<SignedIn>) {
  const rate = { rpm: PROOFS_A_MINUTE, who: "This address" };
  await countRate(ctx, { ...rate, of: ["sign-ins", networkOf(address)] });
  const { key, signIn } = await prove();
  return { data: presentSignIn(signIn), key };
}
