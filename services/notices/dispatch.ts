import { groupBy } from "../../core/group.ts";
import type { DeliveryStatus } from "../../core/notices/deliveries.ts";
import { SECOND_MS } from "../../core/time.ts";
import { dueDestinations } from "../../db/queries/deliveries.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { deliverNext } from "./turn.ts";

const DESTINATIONS_A_RUN = 2000;

/** Work may outlive a reply by 30 seconds, and the last attempt that is started may take 15. */
const PROMPTLY = { lanes: 2, startingMs: 10 * SECOND_MS };

interface Run {
  /** Null for every account. */
  accountId: string | null;
  /** How many attempts may be under way at once. */
  lanes: number;
  /** For how long new ones are started. */
  startingMs: number;
}

interface Dispatched {
  counts: Partial<Record<DeliveryStatus | "faults", number>>;
  /** How many destinations may have more that is due. */
  backlog: number;
}

/**
 * Sends what is due, a notice at a turn. The accounts take turns, and each has at most one lane, however
 * many slow receivers it has. In a run for one account, its destinations take turns instead.
 */
export async function dispatch(ctx: Context, { accountId, lanes, startingMs }: Run): Promise<Dispatched> {
  const startedAt = Date.now();
  const due = await dueDestinations(ctx.db, accountId, startedAt, DESTINATIONS_A_RUN);
  const queue = [...groupBy(due, (one) => (accountId === null ? one.accountId : one.id)).values()];
  const counts: Dispatched["counts"] = {};

  async function lane(): Promise<void> {
    while (Date.now() < startedAt + startingMs) {
      const [destination, ...others] = queue.shift() ?? [];
      if (!destination) return;
      const result = await deliverNext(ctx, destination.id).catch((error) => {
        log("background_failed", { task: "delivery", ...describeError(error) });
        return "faults" as const;
      });
      if (result) counts[result] = (counts[result] ?? 0) + 1;
      if (result && result !== "faults") others.push(destination);
      if (others.length > 0) queue.push(others);
    }
  }
  await Promise.all(Array.from({ length: lanes }, lane));
  return { counts, backlog: queue.flat().length + (due.length === DESTINATIONS_A_RUN ? 1 : 0) };
}

export function deliverPromptly(ctx: Context, accountId: string | null): Promise<Dispatched> {
  return dispatch(ctx, { accountId, ...PROMPTLY });
}

/** Call this once notices have committed, for one account or with null for many. The job sends whatever this does not. */
export function deliverSoon(ctx: Context, accountId: string | null): void {
  ctx.background("delivery", deliverPromptly(ctx, accountId));
}
