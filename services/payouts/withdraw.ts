import type { Actor } from "../../core/account/journal.ts";
import { withdrawable } from "../../core/account/postings.ts";
import { type Hex, wholeUnitsDown } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { formatUsd, type Pico } from "../../core/money/pico.ts";
import { findPayout, orderWithdrawal, type PayoutRow } from "../../db/queries/payouts.ts";
import { readProvenance } from "../../db/queries/postings.ts";
import { askAccount } from "../accounts/client.ts";
import { randomHex } from "../bytes.ts";
import { openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { advance, fund } from "./advance.ts";
import { refuseSanctioned } from "./screening.ts";

/** What could go back to each wallet that has paid in, were it the only withdrawal. */
export async function withdrawableByWallet(ctx: Context, accountId: string): Promise<Map<string, Pico>> {
  const { balancePico, heldPico } = await askAccount(ctx, accountId, (account) => account.totals());
  const provenance = await readProvenance(ctx.db, accountId);
  const amountFor = (wallet: string) =>
    wholeUnitsDown(withdrawable(balancePico - heldPico, provenance, wallet));
  return new Map([...provenance.fundedPico.keys()].map((wallet) => [wallet, amountFor(wallet)]));
}

interface Withdrawal {
  wallet: Hex;
  amountPico: Pico;
  /** The caller's own. A repeat with it gives the first withdrawal. */
  reference?: string;
}

export async function withdraw(
  ctx: Context,
  caller: { accountId: string; actor: Actor },
  asked: Withdrawal,
): Promise<PayoutRow> {
  const { accountId, actor } = caller;
  const { wallet, amountPico, reference = randomHex(16) } = asked;
  const chain = await openChain(ctx);
  const id = `out-${(await keyring.get(ctx)).digest("withdrawal", accountId, reference).slice(0, 32)}`;
  if (!(await findPayout(ctx.db, id))) {
    await checkWithdrawal(ctx, accountId, asked);
    await orderWithdrawal(
      ctx.db,
      { id, scope: chain.scope, purpose: "withdrawal", accountId, wallet, amountPico, createdAt: Date.now() },
      actor,
    );
    deliverSoon(ctx, accountId);
  }
  const ordered = await findPayout(ctx.db, id);
  if (ordered?.wallet !== wallet || ordered.amountPico !== amountPico)
    fail("conflict", "That reference was used for another withdrawal. Use a new one.", {
      param: "reference",
    });
  const payout = await fund(ctx, ordered);
  if (payout.status === "refused")
    fail(
      "insufficient_credit",
      "The balance was spent before it could be withdrawn. Ask for less, under a new reference.",
    );
  // It is paid for, and the payouts job will send it if this cannot.
  return advance(ctx, chain, payout).catch(() => payout);
}

/** The account checks the amount again, in the step that takes it. */
async function checkWithdrawal(
  ctx: Context,
  accountId: string,
  { wallet, amountPico }: Withdrawal,
): Promise<void> {
  const { CHAIN_TREASURY_KEY, CHAIN_MIN_PAYOUT_USD: leastPico } = ctx.config;
  if (!CHAIN_TREASURY_KEY) fail("not_found", "This gateway sends no money by itself. Ask its operator.");
  if (amountPico < leastPico)
    fail("invalid_request", `amount_usd: the least that can be withdrawn is $${formatUsd(leastPico)}.`, {
      param: "amount_usd",
    });
  await refuseSanctioned(ctx, wallet);
  const mostPico = (await withdrawableByWallet(ctx, accountId)).get(wallet) ?? 0n;
  if (amountPico <= mostPico) return;
  const message = `Only $${formatUsd(mostPico)} can be withdrawn to that wallet: what it has paid in, once that is final, as far as it is unspent.`;
  fail("insufficient_credit", message, { metadata: { available_usd: formatUsd(mostPico) } });
}
