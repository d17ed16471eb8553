import { MINUTE_MS } from "../core/time.ts";
import { lastTurn } from "../db/queries/anchors.ts";
import { anchorWaiting } from "../services/anchors/anchor.ts";
import type { Context } from "../services/context.ts";
import { publishChanges } from "../services/tlog/publish.ts";
import { addSteps, type Job, type Step } from "./job.ts";
import { journalBackstop } from "./journal-backstop.ts";

// A trigger takes one step, and has 15 minutes and 10,000 subrequests for all its jobs.
const SHIPPING_MS = 3 * MINUTE_MS;
const STEP_MS = 10 * MINUTE_MS;
/** Each account is a subrequest. */
const ACCOUNTS_A_STEP = 5000;

/** Every account's id comes after this. */
const FIRST_ACCOUNT = "";

/** The cursor is for the accounts alone. The queue itself says which receipts are left. */
export const anchor: Job = {
  name: "anchor",
  async step(ctx, cursor) {
    const startedAt = Date.now();
    const shipping = await shipJournals(ctx, cursor, startedAt + SHIPPING_MS);
    // Later receipts are the next run's, so that this one ends, and has logged all that its own rest on.
    const throughTurn = await lastTurn(ctx.db);
    const published = await publishChanges(ctx);
    const { counts, backlog } = await anchorWaiting(ctx, throughTurn, startedAt + STEP_MS);
    return addSteps(shipping, {
      counts: { ...published.counts, ...counts },
      failure: published.failure,
      cursor: shipping.cursor ?? (backlog > 0 ? FIRST_ACCOUNT : null),
      backlog,
    });
  },
};

async function shipJournals(ctx: Context, cursor: string | null, deadline: number): Promise<Step> {
  let done = await journalBackstop.step(ctx, cursor);
  while (done.cursor !== null && (done.counts.accounts ?? 0) < ACCOUNTS_A_STEP && Date.now() < deadline)
    done = addSteps(done, await journalBackstop.step(ctx, done.cursor));
  return done;
}
