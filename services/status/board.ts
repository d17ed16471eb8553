import { startOfDay } from "../../core/activity/days.ts";
import { recentStart } from "../../core/status/incidents.ts";
import { STATUS_DAYS, summarize } from "../../core/status/summary.ts";
import { DAY_MS, SECOND_MS } from "../../core/time.ts";
import { publicIncidents } from "../../db/queries/incidents.ts";
import { readDays, readWindows } from "../../db/queries/status.ts";
import type { Context } from "../context.ts";
import { Refreshed } from "../refreshed.ts";
import { hasUnwrittenCounts, writeCounts } from "./counts.ts";

const MAX_INCIDENTS = 50;
const CATCH_UP_MS = SECOND_MS;

/** Cached, so that a crowd in an outage does not add to it, and so that it is still served if Postgres is the outage. */
export const statusBoard = new Refreshed("status_refresh", async (ctx) => {
  await writeCounts(ctx);
  const asOf = Date.now();
  const firstDay = startOfDay(asOf) - (STATUS_DAYS - 1) * DAY_MS;
  const [days, recent, incidents] = await Promise.all([
    readDays(ctx.db, firstDay),
    readWindows(ctx.db, recentStart(asOf)),
    publicIncidents(ctx.db, firstDay, MAX_INCIDENTS),
  ]);
  return { asOf, surfaces: summarize(days, recent, firstDay), incidents };
});

let caughtUpAt = 0;

/** A young gateway's operator makes a call and looks here, so a board that this isolate knows to be behind is read again. */
export async function readStatus(ctx: Context) {
  const board = await statusBoard.recent(ctx);
  const isBlank = board.surfaces.every(({ now }) => now.availability === null);
  if (!isBlank || !hasUnwrittenCounts() || Date.now() - caughtUpAt < CATCH_UP_MS) return board;
  caughtUpAt = Date.now();
  return statusBoard.reload(ctx).catch(() => board);
}
