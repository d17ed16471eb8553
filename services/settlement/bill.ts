import type { Hex } from "../../core/chain/values.ts";
import { venueOf } from "../../core/chain/variables.ts";
import type { Pico } from "../../core/money/pico.ts";
import { type BillingDelay, billingOf } from "../../core/settlement/billing.ts";
import { foldAccruals } from "../../db/queries/accruals.ts";
import type { PayoutOrder } from "../../db/queries/payouts.ts";
import { addInvoice, noteDelay, type Payee } from "../../db/queries/settlement.ts";
import { readSpareFunds } from "../../db/queries/spare-funds.ts";
import { randomHex, timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { screen } from "../payouts/screening.ts";

const ACCRUALS_A_STEP = 100_000;

/** Brings the totals and the balances up to what has been shipped. */
export async function catchUp({ db }: Context): Promise<{ folded: number; hasMore: boolean }> {
  const folded = await foldAccruals(db, ACCRUALS_A_STEP);
  return { folded, hasMore: folded === ACCRUALS_A_STEP };
}

type Outcome = "invoices" | "payouts" | "nothing_due" | BillingDelay;

/** `now` is the time at which the payee was read. */
export async function bill(ctx: Context, payee: Payee, now: number): Promise<Outcome> {
  const billing = billingOf(payee, ctx.config.CHAIN_MIN_PAYOUT_USD, now);
  if (billing.kind !== "due") return leave(ctx, payee, billing.kind === "delayed" ? billing.delay : null);
  const { amountPico, until } = billing;
  const payout = payee.wallet && (await payoutFor(ctx, payee, payee.wallet, amountPico));
  if (typeof payout === "string") return leave(ctx, payee, payout);
  const invoice = { id: `inv-${timeOrderedHex(now)}`, amountPico, until, createdAt: now };
  if (!(await addInvoice(ctx.db, payee, invoice, payout))) return "nothing_due";
  return payout ? "payouts" : "invoices";
}

async function leave({ db }: Context, payee: Payee, delay: BillingDelay | null): Promise<Outcome> {
  if (delay !== payee.delay) await noteDelay(db, payee, delay);
  return delay ?? "nothing_due";
}

async function payoutFor(
  ctx: Context,
  { kind: purpose }: Payee,
  wallet: Hex,
  amountPico: Pico,
): Promise<PayoutOrder | BillingDelay> {
  const scope = venueOf(ctx.config)?.scope;
  if (!scope || !ctx.config.CHAIN_TREASURY_KEY) return "no_key";
  // It is screened again when it is sent. This keeps one that was cancelled from being ordered again.
  if ((await screen(ctx, wallet)) === "sanctioned") return "sanctioned";
  if ((await readSpareFunds(ctx.db, scope)) < amountPico) return "treasury_short";
  return {
    id: `out-${randomHex(16)}`,
    scope,
    purpose,
    accountId: null,
    wallet,
    amountPico,
    createdAt: Date.now(),
  };
}
