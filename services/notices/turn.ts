import { periodStart } from "../../core/account/spend.ts";
import { afterAttempt, type DeliveryStatus } from "../../core/notices/deliveries.ts";
import { draft, TEST_TYPE } from "../../core/notices/notice.ts";
import { quietUntil } from "../../core/notices/quiet-hours.ts";
import { kindOf } from "../../core/notices/types.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { endTurn, giveUp, holdDelivery, recordAttempt, takeTurn } from "../../db/queries/deliveries.ts";
import type { Context } from "../context.ts";
import { attemptDelivery } from "./attempt.ts";

/** Longer than an attempt and the two queries around it can take. After a crash, the next sender waits this long. */
const LEASE_MS = 2 * MINUTE_MS;

/** Sends a destination its next notice, and gives what became of that. Null if there was nothing for us to send. */
export async function deliverNext(ctx: Context, destinationId: string): Promise<DeliveryStatus | null> {
  const { db } = ctx;
  const now = Date.now();
  const turn = await takeTurn(db, destinationId, now, now + LEASE_MS);
  if (!turn) return null;
  const { destination, next } = turn;
  if (!next) return endTurn(db, destination, now).then(() => null);

  const { delivery, notice, quietHours } = next;
  const isUrgent = notice.type !== TEST_TYPE && kindOf(notice.type).isUrgent;
  if (quietHours && !isUrgent && !quietHours.except.some((type) => type === notice.type)) {
    const until = quietUntil(quietHours, now);
    if (until > now) {
      await endTurn(db, destination, now, [holdDelivery(db, delivery, until, quietHours)]);
      return "held";
    }
  }

  const { attempt, retryAfterMs } = await attemptDelivery(ctx, destination, notice);
  const progress = afterAttempt(delivery, attempt, retryAfterMs);
  const isGone = attempt.outcome === "gone";
  // A receiver that is down fails every notice, and its owner is told once a day.
  const cause = isGone ? [destinationId, attempt.at, "gone"] : [destinationId, periodStart("daily", now)];
  const failure = draft(
    "delivery_failure",
    { cause, at: attempt.at },
    { channel: destination.channel, destination_id: destinationId, disabled: isGone },
  );
  await endTurn(db, destination, Date.now(), [
    recordAttempt(db, delivery, progress),
    ...(progress.status === "failed" ? giveUp(db, destination, isGone, failure) : []),
  ]);
  return progress.status;
}
