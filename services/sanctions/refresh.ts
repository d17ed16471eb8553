import { venueOf } from "../../core/chain/variables.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Config } from "../../core/variables.ts";
import { readList, replaceList } from "../../db/queries/sanctions.ts";
import type { Context } from "../context.ts";
import { type DownloadFault, downloadList } from "./download.ts";

type Refresh =
  | { kind: "not_due" }
  | { kind: "replaced"; wallets: number; ignored: number }
  | { kind: "failed"; fault: DownloadFault | "older" | "postdated" };

export function screensWallets(config: Config): boolean {
  return venueOf(config) !== null && config.SANCTIONS_URL !== "off";
}

/** Whatever goes wrong, the last good list stays. */
export async function refreshList({ config, db }: Context): Promise<Refresh> {
  if (!screensWallets(config)) return { kind: "not_due" };
  const last = await readList(db);
  if (last && Date.now() < last.refreshedAt + DAY_MS) return { kind: "not_due" };
  const list = await downloadList(config);
  if (typeof list === "string") return { kind: "failed", fault: list };
  // Once stored, a date that is yet to come would make every true list look older.
  if (list.publishedAt > Date.now() + DAY_MS) return { kind: "failed", fault: "postdated" };
  if (!(await replaceList(db, list, Date.now()))) return { kind: "failed", fault: "older" };
  return { kind: "replaced", wallets: list.wallets.length, ignored: list.ignored };
}
