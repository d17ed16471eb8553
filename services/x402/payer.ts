import type { Hex } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { MINUTE_MS } from "../../core/time.ts";
import type { Fault } from "../../core/x402/faults.ts";
import { markFailed, type PaymentRow } from "../../db/queries/payments.ts";
import { decideAt } from "../accounts/client.ts";
import { endingAt, type Payer } from "../calls/payer.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import type { Carriage } from "./carriers.ts";
import { UNSHAPED } from "./quotes.ts";
import { awaitSettlement } from "./settle.ts";

/** A paid call is admitted within this, or never. */
export const ADMISSION_MS = 5 * MINUTE_MS;

export type CallPayment = PaymentRow & { accountId: string; callId: string };

/** Takes a claimed payment onto the chain when its call is admitted, so a call that has no plan costs nothing. */
export class Collection {
  /** Why the payment did not settle, if it did not. */
  fault: Fault | null = null;
  /** Set once the money has come. */
  hash: Hex | null = null;
  /** Whether the authorization has been handed to anyone. */
  isCarried = false;
  readonly payer: Payer;
  readonly #ctx: Context;
  readonly #claim: CallPayment;

  constructor(ctx: Context, chain: Chain, claim: CallPayment, carry: () => Promise<Carriage>) {
    this.#ctx = ctx;
    this.#claim = claim;
    const { accountId, amountPico: paidPico } = claim;
    let opening: number | undefined;
    this.payer = {
      ...UNSHAPED,
      ...endingAt(ctx, accountId, () => opening),
      callerId: claim.payer,
      ifUnconfirmed: "If it was charged, PAYMENT-RECOVERY gives its answer. If not, the payment is refunded.",
      admit: async ({ id, stake, lifetimeMs }) => {
        if (stake.amountPico > paidPico) this.#refuse("price_rose");
        this.isCarried = true;
        const outcome = await awaitSettlement(ctx, chain, claim, await carry());
        if (outcome.kind === "unsettled") this.#refuse(outcome.fault);
        this.hash = outcome.hash;
        const notAfter = claim.createdAt + ADMISSION_MS;
        opening = await decideAt(ctx, accountId, "holdPayment", {
          id,
          paidPico,
          stakePico: stake.amountPico,
          lifetimeMs,
          notAfter,
        });
        return { kind: "held" };
      },
    };
  }

  /** What happened to the money of a call that failed. */
  async billing(): Promise<string | undefined> {
    const paid = `$${formatUsd(this.#claim.amountPico)}`;
    if (this.hash) return `The payment of ${paid} is refunded to the wallet once it is final.`;
    if (this.isCarried) return `If the payment of ${paid} reaches the chain, it is refunded to the wallet.`;
    await markFailed(this.#ctx.db, this.#claim.id).catch(() => null);
    return undefined;
  }

  #refuse(fault: Fault): never {
    this.fault = fault;
    if (fault === "settlement_pending")
      fail("chain_unavailable", "The payment is not in a block yet, so no model was called.");
    if (fault === "unexpected_settle_error")
      fail("chain_unavailable", "The payment could not be sent to the chain, so no model was called.");
    return fail("payment_refused", fault);
  }
}
