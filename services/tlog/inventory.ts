import { lastEntry } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "./append.ts";

let hashOf: ((ctx: Context) => string) | null = null;

/** The inventory lists the routes, which a service cannot import. So the Worker's entry hands over its hash. */
export function provideInventoryHash(source: (ctx: Context) => string): void {
  hashOf = source;
}

/** Compared with the last one only, so that a return to an earlier inventory is on record too. */
export async function logInventory(ctx: Context): Promise<number> {
  if (!hashOf) throw new Error("the inventory's hash was not provided");
  const sha256 = hashOf(ctx);
  const added = await appendToLog(ctx, async () => ({
    entries: (await lastEntry(ctx.db, "inventory"))?.sha256 === sha256 ? [] : [{ kind: "inventory", sha256 }],
  }));
  return added.length;
}
