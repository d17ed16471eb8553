import { groupBy } from "../core/group.ts";
import { lastWeekEnd, summaryOf } from "../core/notices/summary.ts";
import { WATCH_STEADY_MS } from "../core/notices/watches.ts";
import { MINUTE_MS } from "../core/time.ts";
import { noteReadings, watchedModels } from "../db/queries/model-watches.ts";
import { spooledIds, writeSpooled } from "../db/queries/notices.ts";
import { accountsToSumUp, readWeeks, writeSummaries } from "../db/queries/summaries.ts";
import { catalogue } from "../services/catalogue/catalogue.ts";
import type { Context } from "../services/context.ts";
import { describeError, log } from "../services/log.ts";
import { deliverSoon, dispatch } from "../services/notices/dispatch.ts";
import { announcePrices } from "../services/notices/prices.ts";
import { health } from "../services/routing/health.ts";
import type { Job } from "./job.ts";

/** A trigger has six connections, and its other jobs may each start two deliveries of their own. */
const LANES = 4;
const SPOOLED_A_STEP = 200;
const SUMMARIES_A_STEP = 200;

/** Retries, what quiet hours held, and whatever a crash kept from being sent at once. */
const deliveries: Job = {
  name: "notice-deliveries",
  isLong: true,
  async step(ctx) {
    const spool = await emptySpool(ctx);
    const { counts, backlog } = await dispatch(ctx, { accountId: null, lanes: LANES, startingMs: MINUTE_MS });
    const failure = spool.stuck > 0 ? "spool" : counts.faults ? "deliveries" : undefined;
    const hasMore = !failure && (backlog > 0 || spool.unspooled === SPOOLED_A_STEP);
    return { counts: { ...counts, ...spool }, backlog, failure, cursor: hasMore ? "more" : null };
  },
};

async function emptySpool({ db }: Context) {
  const counts = { unspooled: 0, stuck: 0 };
  for (const id of await spooledIds(db, SPOOLED_A_STEP)) {
    try {
      await writeSpooled(db, id);
      counts.unspooled++;
    } catch (error) {
      if (counts.stuck++ === 0) log("job_failed", { job: deliveries.name, ...describeError(error) });
    }
  }
  return counts;
}

/** A model is down when no provider serves it, or every one that does is failing. */
const modelWatches: Job = {
  name: "model-watches",
  async step(ctx) {
    const models = await watchedModels(ctx.db);
    if (models.length === 0) return { counts: { models: 0, notices: 0 }, cursor: null };
    const [{ offers }, board, now] = [await catalogue.recent(ctx), await health.reload(ctx), Date.now()];
    const isDown = (model: string) =>
      (offers.get(model) ?? []).every((offer) => board.standing(offer, null, now).failing);
    const readings = new Map(models.map((model) => [model, isDown(model)]));
    const notices = await noteReadings(ctx.db, readings, now, now - WATCH_STEADY_MS);
    if (notices > 0) deliverSoon(ctx, null);
    return { counts: { models: models.length, notices }, cursor: null };
  },
};

/** A change to a provider is announced as it is saved. This finds the rest: a new margin, or one that a crash cut off. */
const priceNotices: Job = {
  name: "price-notices",
  step: async (ctx) => ({ counts: { notices: await announcePrices(ctx) }, cursor: null }),
};

const weeklySummaries: Job = {
  name: "weekly-summaries",
  async step({ db }) {
    const weekEnd = lastWeekEnd(Date.now());
    const accounts = await accountsToSumUp(db, weekEnd, SUMMARIES_A_STEP);
    if (accounts.length === 0) return { counts: { notices: 0 }, cursor: null };
    const weeks = groupBy(await readWeeks(db, accounts, weekEnd), ({ accountId }) => accountId);
    const summaries = new Map(accounts.map((id) => [id, summaryOf(weeks.get(id) ?? [], weekEnd)]));
    await writeSummaries(db, summaries, weekEnd);
    const notices = [...summaries.values()].filter(Boolean).length;
    // What is done no longer matches, so the cursor says only that there may be more.
    return { counts: { notices }, cursor: accounts.length < SUMMARIES_A_STEP ? null : "more" };
  },
};

export const NOTICE_JOBS = [deliveries, modelWatches, priceNotices, weeklySummaries];
