import { shipJournal } from "../services/accounts/client.ts";
import { accountSweep } from "./account-sweep.ts";

/** An account ships its own journal by alarm. This covers an alarm that the platform dropped. */
export const journalBackstop = accountSweep("journal-backstop", "shipped", async (ctx, id) => {
  const { entries } = await shipJournal(ctx, id);
  return entries;
});
