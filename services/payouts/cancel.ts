import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { cancelPayout, findPayout, type PayoutRow } from "../../db/queries/payouts.ts";
import type { Context } from "../context.ts";
import { afterEnd } from "./advance.ts";

/** The money goes back to its account, or is owed to its payee again. */
export async function cancel(ctx: Context, id: string): Promise<PayoutRow> {
  const payout =
    (await findPayout(ctx.db, id)) ??
    fail("not_found", "There is no such payout. GET /admin/payouts lists them.");
  const event = {
    at: Date.now(),
    actor: OPERATOR,
    action: "payout.cancelled",
    subject: id,
    details: {},
  } as const;
  if (payout.status === "queued" || payout.status === "sent") await cancelPayout(ctx.db, payout, event);
  const ended = await findPayout(ctx.db, id);
  if (ended?.status !== "cancelled")
    fail(
      "conflict",
      "Only a payout that is waiting to be signed, or whose transaction was displaced and moved nothing, can be cancelled.",
    );
  await afterEnd(ctx, ended);
  return ended;
}
