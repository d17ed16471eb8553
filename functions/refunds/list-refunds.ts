import * as z from "zod";
import { formatUsd } from "../../core/money/pico.ts";
import { REFUND_ID } from "../../core/refunds/claims.ts";
import { REFUND_RULES } from "../../core/refunds/rules.ts";
import { isoTime } from "../../core/time.ts";
import { listRefunds as readRefunds } from "../../db/queries/refunds.ts";
import { destinationOf } from "../../services/refunds/issue.ts";
import { Payout, presentPayout } from "../payouts/shapes.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";

const Refund = z.object({
  id: z.string(),
  call_id: z.string(),
  rule: z.enum(REFUND_RULES),
  provider: z.string().nullable().describe("The one at fault."),
  charged_usd: z.string(),
  amount_usd: z.string(),
  to: z.enum(["balance", "wallet"]),
  payout: Payout.nullable().describe("What sends it to the wallet, with any others of its hour."),
  receipt: z.string().nullable().describe("A compact JWS."),
  created_at: z.iso.datetime(),
});

export const listRefunds = route({
  method: "get",
  path: "/api/v1/refunds",
  summary: "List the account's make-good refunds, newest call first",
  access: "read_account",
  query: pagingBy(REFUND_ID),
  reply: pageOf(Refund),
  async handle({ ctx, caller, query: { cursor, limit } }) {
    const rows = await readRefunds(ctx.db, caller.accountId, cursor, limit + 1);
    const refunds = rows.map(
      ({ refund, payout }): z.input<typeof Refund> => ({
        id: refund.id,
        call_id: refund.callId,
        rule: refund.rule,
        provider: refund.provider,
        charged_usd: formatUsd(refund.chargedPico),
        amount_usd: formatUsd(refund.amountPico),
        to: destinationOf(refund),
        payout: payout && presentPayout(payout),
        receipt: refund.receipt,
        created_at: isoTime(refund.createdAt),
      }),
    );
    return pageFrom(refunds, limit);
  },
});
