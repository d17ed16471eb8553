import * as z from "zod";
import { findAccount } from "../../db/queries/accounts.ts";
import { askAccount } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { AccountParam, Credits, presentCredits } from "./shapes.ts";

export const getAccount = route({
  method: "get",
  path: "/admin/accounts/{id}",
  summary: "Read an account's balance",
  access: "operator",
  params: AccountParam,
  reply: z.object({
    data: Credits.extend({
      account_id: z.string(),
      name: z.string().nullable().describe("Null too while Postgres is down."),
    }),
  }),
  async handle({ ctx, params }) {
    const totals = await askAccount(ctx, params.id, (account) => account.totals());
    // The balance is the account's own, and can be read through an outage.
    const row = await findAccount(ctx.db, params.id).catch(() => null);
    return { data: { account_id: params.id, name: row?.name ?? null, ...presentCredits(totals) } };
  },
});
