import * as z from "zod";
import { INFLOWS } from "../../core/account/postings.ts";
import { TRANSFER_ID } from "../../core/chain/transfers.ts";
import { checksummed } from "../../core/chain/values.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { listInflows } from "../../db/queries/transfers.ts";
import { indexSoon } from "../../services/deposits/indexer.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";

const Deposit = z.object({
  id: z.string(),
  kind: z.enum(INFLOWS).describe("A payment is for a call, by x402."),
  status: z.enum(["pending", "final", "reversed"]),
  wallet: z.string(),
  amount_usd: z.string(),
  credited_usd: z
    .string()
    .describe("Of a pending one, its early credit. Of a reversed one, what is still owed back."),
  transaction: z.string(),
  block: z.int(),
  created_at: z.iso.datetime(),
});

const listDeposits = route({
  method: "get",
  path: "/api/v1/deposits",
  summary: "List what has been paid into the account on the chain, newest first",
  access: "read_account",
  query: pagingBy(TRANSFER_ID),
  reply: pageOf(Deposit),
  async handle({ ctx, caller, query: { cursor, limit } }) {
    const rows = await listInflows(ctx.db, caller.accountId, cursor, limit + 1);
    const deposits = rows.map(
      ({ transfer, posting }): z.input<typeof Deposit> => ({
        id: transfer.id,
        kind: posting.kind === "payment" ? "payment" : "deposit",
        status: transfer.status === "orphaned" ? "reversed" : transfer.status,
        wallet: checksummed(transfer.wallet),
        amount_usd: formatUsd(transfer.amountPico),
        credited_usd: formatUsd(posting.postedPico),
        transaction: transfer.txHash,
        block: transfer.block,
        created_at: isoTime(posting.createdAt),
      }),
    );
    return pageFrom(deposits, limit);
  },
});

const checkDeposits = route({
  method: "post",
  path: "/api/v1/deposits/check",
  summary: "Read the chain now, unless it was read in the last few seconds",
  access: "read_account",
  reply: z.object({ data: z.object({ checked: z.literal(true) }) }),
  async handle({ ctx }) {
    await indexSoon(ctx);
    return { data: { checked: true as const } };
  },
});

export const depositRoutes = [listDeposits, checkDeposits];
