import * as z from "zod";
import { reconcile as compare } from "../../services/accounts/reconcile.ts";
import { route } from "../route.ts";

const Mismatch = z.object({
  account_id: z.string(),
  kind: z.string(),
  detail: z.string(),
  generation_id: z.string().optional(),
});

export const reconcile = route({
  method: "get",
  path: "/admin/reconcile",
  summary: "Compare object balances, ledger sums and receipts",
  access: "operator",
  reply: z.object({ ok: z.boolean(), accounts: z.int(), mismatches: z.array(Mismatch) }),
  async handle({ ctx }) {
    const { accounts, mismatches } = await compare(ctx);
    return { ok: mismatches.length === 0, accounts, mismatches };
  },
});
