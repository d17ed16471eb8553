import * as z from "zod";
import { formatUsd } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { pageOfAccounts } from "../../db/queries/accounts.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";
import { AccountParam } from "./shapes.ts";

export const listAccounts = route({
  method: "get",
  path: "/admin/accounts",
  summary: "List accounts",
  access: "operator",
  query: Paging.extend({ cursor: AccountParam.shape.id.or(z.literal("")).default("") }),
  reply: pageOf(
    z.object({
      account_id: z.string(),
      name: z.string().nullable(),
      balance_usd: z.string().describe("From the ledger, which is about a second behind the account."),
      created_at: z.iso.datetime(),
    }),
  ),
  async handle({ ctx, query }) {
    const { accounts, nextCursor } = await pageOfAccounts(ctx.db, query.cursor, query.limit, false);
    const data = accounts.map(({ id, name, balancePico, createdAt }) => ({
      account_id: id,
      name,
      balance_usd: formatUsd(balancePico),
      created_at: isoTime(createdAt),
    }));
    return { data, next_cursor: nextCursor };
  },
});
