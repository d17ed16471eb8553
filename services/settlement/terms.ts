import { OPERATOR } from "../../core/account/journal.ts";
import type { Hex } from "../../core/chain/values.ts";
import { venueOf } from "../../core/chain/variables.ts";
import { fail } from "../../core/errors.ts";
import { type PayeeKind, payeeId, type Terms } from "../../core/settlement/terms.ts";
import { endShare, findPayee, isInCatalogue, type Payee, saveTerms } from "../../db/queries/settlement.ts";
import type { Context } from "../context.ts";
import { refuseSanctioned } from "../payouts/screening.ts";

const UNKNOWN: Record<PayeeKind, string> = {
  provider: "There is no such provider. GET /admin/providers lists them.",
  royalty: "No provider has that model. Use its whole id, as GET /v1/models gives it.",
};

async function payeeOf({ db }: Context, id: string): Promise<Payee> {
  const payee = await findPayee(db, Date.now(), id);
  return payee ?? fail("not_found", "That has no terms. GET /admin/settlement/payees lists those that have.");
}

/** One that has left the catalogue may still be owed something, so its terms can still be changed. */
export async function giveTerms(ctx: Context, kind: PayeeKind, name: string, terms: Terms): Promise<Payee> {
  const { db } = ctx;
  const id = payeeId(kind, name);
  if (!(await isInCatalogue(db, kind, name)) && !(await findPayee(db, Date.now(), id)))
    fail("not_found", UNKNOWN[kind]);
  if (terms.wallet) await checkWallet(ctx, terms.wallet);
  const details = { wallet: terms.wallet, every: terms.period, share_bps: terms.shareBps };
  const action = "settlement.terms_saved";
  await saveTerms(db, kind, name, terms, { at: Date.now(), actor: OPERATOR, action, subject: id, details });
  return payeeOf(ctx, id);
}

async function checkWallet(ctx: Context, wallet: Hex): Promise<void> {
  const venue = venueOf(ctx.config);
  if (!venue || !ctx.config.CHAIN_TREASURY_KEY) {
    const message =
      'method: paying a wallet needs a chain and CHAIN_TREASURY_KEY. Set them, or use "invoice".';
    fail("invalid_request", message, { param: "method" });
  }
  if (wallet === venue.treasury || wallet === venue.token || BigInt(wallet) === 0n) {
    const message = "wallet: that is the treasury, the token or the zero address. Give the payee's own.";
    fail("invalid_request", message, { param: "wallet" });
  }
  await refuseSanctioned(ctx, wallet);
}

/** Later calls earn nothing. What has accrued is still billed, as the terms said. */
export async function endTerms(ctx: Context, kind: PayeeKind, name: string): Promise<Payee> {
  const { id, shareBps } = await payeeOf(ctx, payeeId(kind, name));
  const action = "settlement.terms_ended";
  if (shareBps > 0)
    await endShare(ctx.db, id, { at: Date.now(), actor: OPERATOR, action, subject: id, details: {} });
  return payeeOf(ctx, id);
}
