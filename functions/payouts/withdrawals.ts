import * as z from "zod";
import { Address, checksummed, UNIT_PICO } from "../../core/chain/values.ts";
import { personOf } from "../../core/keys/settings.ts";
import { Usd } from "../../core/money/amounts.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { storedLine } from "../../core/text.ts";
import { listPayouts } from "../../db/queries/payouts.ts";
import { countRate } from "../../services/limiter/rates.ts";
import { withdraw, withdrawableByWallet } from "../../services/payouts/withdraw.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy, whole } from "../shapes.ts";
import { PAYOUT_ID, Payout, presentPayout } from "./shapes.ts";

/** The operator pays the gas of each. */
const WITHDRAWALS_A_MINUTE = 30;

export const createWithdrawal = route({
  method: "post",
  path: "/api/v1/withdrawals",
  summary: "Send unspent credit back to a wallet that paid it in",
  access: "manage_account",
  reads: {
    body: {
      class: "setting",
      use: "Takes an amount out of the balance, and sends it on the chain.",
      kept: "The wallet and the amount, in payouts, ledger and audit. A keyed digest of the reference is the payout's id.",
    },
  },
  body: z.strictObject({
    address: Address,
    amount_usd: Usd.refine(
      (pico) => pico > 0n && pico % UNIT_PICO === 0n,
      "must be above zero, with at most 6 decimal places",
    ),
    reference: storedLine(200).optional().describe("Your own. A repeat with it gives the first withdrawal."),
  }),
  reply: z.object({ data: Payout }),
  status: 201,
  async handle({ ctx, caller, body: { address: wallet, amount_usd: amountPico, reference } }) {
    const rate = { rpm: WITHDRAWALS_A_MINUTE, who: "This account" };
    await countRate(ctx, { ...rate, of: ["withdrawals", caller.accountId] });
    const asker = { accountId: caller.accountId, actor: personOf(caller.key.settings) ?? caller.keyHash };
    return { data: presentPayout(await withdraw(ctx, asker, { wallet, amountPico, reference })) };
  },
});

export const listWithdrawals = route({
  method: "get",
  path: "/api/v1/withdrawals",
  summary: "List the account's withdrawals and refunds to wallets, newest first",
  access: "read_account",
  query: pagingBy(PAYOUT_ID),
  reply: pageOf(Payout),
  async handle({ ctx, caller: { accountId }, query: { cursor, limit } }) {
    const rows = await listPayouts(ctx.db, { accountId, cursor, limit: limit + 1 });
    return pageFrom(rows.map(presentPayout), limit);
  },
});

export const listWithdrawable = route({
  method: "get",
  path: "/api/v1/withdrawals/available",
  summary: "What could go back to each wallet now, were it the only withdrawal",
  access: "read_account",
  reply: pageOf(z.object({ address: z.string(), available_usd: z.string() })),
  async handle({ ctx, caller }) {
    const amounts = await withdrawableByWallet(ctx, caller.accountId);
    return whole(
      [...amounts].map(([wallet, pico]) => ({
        address: checksummed(wallet),
        available_usd: formatUsd(pico),
      })),
    );
  },
});
