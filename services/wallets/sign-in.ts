import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { browserOf } from "../../core/teams/browser.ts";
import { findWallet } from "../../db/queries/wallets.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { mintKey } from "../keys/api-keys.ts";
import type { SignedIn, Site } from "../teams/passkeys.ts";
import { homeOf } from "./accounts.ts";
import { type Proof, provenWallet, SIGN_IN } from "./proofs.ts";

export async function signInWallet(
  ctx: Context,
  { origin, userAgent }: Site,
  proof: Proof,
): Promise<SignedIn> {
  const wallet = await provenWallet(ctx, proof, { origin, statement: SIGN_IN });
  const { accountId, role, teamId, createdAt } = await homeOf(ctx, wallet);
  if (role === "linked")
    fail(
      "insufficient_scope",
      "This wallet is linked to an account, which lets it pay in and not sign in. Use that account's key.",
    );
  const { key, ...minted } = await mintKey(ctx, accountId);
  const browser = { ...minted, browser: browserOf(userAgent) };
  const signIn = await decideAt(ctx, accountId, "signInWallet", { wallet, teamId }, browser);
  // Unlinking ends the sign-ins that there are, and this one may have come just after.
  if (teamId !== null && (await findWallet(ctx.db, wallet))?.createdAt !== createdAt) {
    await decideAt(ctx, accountId, "signOutWallet", { wallet, teamId }, OPERATOR);
    fail("conflict", "The wallet was unlinked from its team just now.");
  }
  return { accountId, key, signIn };
}
