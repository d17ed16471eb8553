import { DAY_MS, dayOf } from "../../core/time.ts";
import { rankAllModels, rankListedApps } from "../../db/queries/rankings.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { Refreshed } from "../refreshed.ts";

/** Whole days only, or anyone could watch single calls arrive. A model in shadow, or withdrawn, is not named. */
async function rankingsOver(ctx: Context, days: number) {
  const now = Date.now();
  const period = { from: dayOf(now - days * DAY_MS), to: dayOf(now - DAY_MS) };
  const served = [...(await catalogue.get(ctx)).offers.keys()];
  const [models, apps] = await Promise.all([
    rankAllModels(ctx.db, period, served),
    rankListedApps(ctx.db, period),
  ]);
  return { ...period, models, apps };
}

const over = (days: number) => new Refreshed("rankings", (ctx) => rankingsOver(ctx, days));

/** The route takes no key, so it is served from the isolate's copy. */
export const publicRankings = { day: over(1), week: over(7), month: over(30) };
