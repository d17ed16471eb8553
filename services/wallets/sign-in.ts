import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { findWallet } from "../../db/queries/wallets.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { newBrowser, type SignedIn, type Site } from "../teams/browsers.ts";
import { homeOf } from "./accounts.ts";
import { type Proof, provenWallet, SIGN_IN } from "./proofs.ts";

export async function signInWallet(ctx: Context, site: Site, proof: Proof): Promise<SignedIn> {
  const wallet = await provenWallet(ctx, proof, { origin: site.origin, statement: SIGN_IN });
  const { accountId, role, teamId, createdAt } = await homeOf(ctx, wallet);
  if (role === "linked")
    fail(
      "insufficient_scope",
      "This wallet is linked to an account, which lets it pay in and not sign in. Use that account's key.",
    );
  const { key, browser } = await newBrowser(ctx, accountId, site);
  const signIn = await decideAt(ctx, accountId, "signInWallet", { wallet, teamId }, browser);
  // Unlinking ends the sign-ins that there are, and this one may have come just after.
  if (teamId !== null && (await findWallet(ctx.db, wallet))?.createdAt !== createdAt) {
    await decideAt(ctx, accountId, "signOutWallet", { wallet, teamId }, OPERATOR);
    fail("conflict", "The wallet was unlinked from its team just now.");
  }
  return { key, signIn };
}
