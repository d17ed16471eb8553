import * as z from "zod";
import { Usd } from "../../core/money/amounts.ts";
import { storedLine } from "../../core/text.ts";
import { openAccount } from "../../services/accounts/accounts.ts";
import { route } from "../route.ts";

export const createAccount = route({
  method: "post",
  path: "/admin/accounts",
  summary: "Open an account, with credit and a management key",
  access: "operator",
  reads: {
    body: {
      class: "setting",
      use: "Opens an account.",
      kept: "The name in accounts, and the credit in ledger.",
    },
  },
  body: z.strictObject({ credit_usd: Usd.optional(), name: storedLine(100).optional() }),
  reply: z.object({ account_id: z.string(), key: z.string() }),
  async handle({ ctx, body }) {
    const { accountId, key } = await openAccount(ctx, body.name ?? null, body.credit_usd ?? 0n);
    return { account_id: accountId, key };
  },
});
