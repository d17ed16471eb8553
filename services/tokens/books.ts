import { balanceBooks, type TokenBooks } from "../../core/tokens/books.ts";
import { POOLS } from "../../core/tokens/spend.ts";
import { hasTokenKeys, readTokenRecords } from "../../db/queries/tokens.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";

/** Buyers need not ship: a purchase is in Postgres before it is answered. */
export async function readTokenBooks(ctx: Context): Promise<TokenBooks> {
  const earlier = await readTokenRecords(ctx.db);
  if (await hasTokenKeys(ctx.db)) await Promise.all(POOLS.map((pool) => shipJournal(ctx, pool)));
  return balanceBooks(await readTokenRecords(ctx.db), earlier.epochs, Date.now());
}
