import { WaybillError } from "../../core/errors.ts";
import { askAccount } from "../accounts/client.ts";
import type { Context } from "../context.ts";

/** What an object with no storage meets, when the database has no such account, or no tables yet. */
const SIGNS_OF_NOTHING = ["not_found", "misconfigured"];

/** Whether an account has books here, in its object or in the database. */
export async function hasBooks(ctx: Context, accountId: string): Promise<boolean> {
  try {
    await askAccount(ctx, accountId, (account) => account.totals());
    return true;
  } catch (error) {
    if (error instanceof WaybillError && SIGNS_OF_NOTHING.includes(error.problem.type)) return false;
    throw error;
  }
}
