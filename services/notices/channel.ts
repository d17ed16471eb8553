import type { Attempt } from "../../core/notices/deliveries.ts";
import type { Notice } from "../../core/notices/notice.ts";
import type { Destination } from "../../db/queries/destinations.ts";
import type { Context } from "../context.ts";

export interface Sent extends Pick<Attempt, "outcome" | "httpStatus"> {
  /** How long the receiver asked to be left alone. */
  retryAfterMs?: number;
}

/** Makes one attempt. It throws only for a fault of our own, which does not count as one. */
export type SendOn = (ctx: Context, to: Destination, notice: Notice, signal: AbortSignal) => Promise<Sent>;
