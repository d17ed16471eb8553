import { balanceBooks, type TokenBooks } from "../../core/tokens/books.ts";
import { listPools, readTokenRecords } from "../../db/queries/tokens.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";

/** Buyers need not ship: a purchase is in Postgres before it is answered. */
export async function readTokenBooks(ctx: Context): Promise<TokenBooks> {
  const earlier = await readTokenRecords(ctx.db);
  await Promise.all((await listPools(ctx.db)).map(({ id }) => shipJournal(ctx, id)));
  return balanceBooks(await readTokenRecords(ctx.db), earlier.epochs, Date.now());
}
