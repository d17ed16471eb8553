import { findPriceLists, unloggedPriceLists } from "../../db/queries/prices.ts";
import { lastEntry } from "../../db/queries/tlog.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "./append.ts";

const LISTS_AN_ADDITION = 200;

/** Enters each price list that is new, or else the present one again if the prices have gone back to it. */
export async function logPriceLists(ctx: Context): Promise<number> {
  const added = await appendToLog(ctx, async () => {
    // Afresh, or an isolate's old copy would look like such a return.
    const [offers] = (await catalogue.reload(ctx)).offers.values();
    const present = offers?.[0]?.price?.list;
    let lists = await unloggedPriceLists(ctx.db, LISTS_AN_ADDITION);
    if (lists.length === 0 && present && present !== (await lastEntry(ctx.db, "prices"))?.sha256)
      lists = await findPriceLists(ctx.db, [present]);
    return { entries: lists.map(({ root, size }) => ({ kind: "prices", sha256: root, size })) };
  });
  return added.length;
}
