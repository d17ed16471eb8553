import { OPERATOR } from "../../core/account/journal.ts";
import { ACCOUNT_ID_BYTES, ACCOUNT_ID_PREFIX } from "../../core/keys/format.ts";
import type { Pico } from "../../core/money/pico.ts";
import { openingOf } from "../../db/queries/accounts.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { issueKey } from "../keys/manage.ts";
import { askAccount } from "./client.ts";

export async function openAccount(ctx: Context, name: string | null, creditPico: Pico, opener = OPERATOR) {
  const accountId = ACCOUNT_ID_PREFIX + randomHex(ACCOUNT_ID_BYTES);
  // The row comes first: an object starts from it, and the jobs find objects by it.
  await ctx.db.batch(openingOf(ctx.db, accountId, name, opener, Date.now()));
  const { key } = await issueKey(ctx, accountId, { name: "Management key", scope: "account" }, OPERATOR);
  if (creditPico > 0n) {
    const movement = { kind: "credit", reference: "opening-credit", amountPico: creditPico } as const;
    await askAccount(ctx, accountId, (account) => account.moveBalance(movement, OPERATOR));
  }
  return { accountId, key };
}
