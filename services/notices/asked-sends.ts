import { fail } from "../../core/errors.ts";
import { afterAttempt } from "../../core/notices/deliveries.ts";
import { type Notice, TEST_TYPE } from "../../core/notices/notice.ts";
import { type Delivery, queueAgain, recordTest } from "../../db/queries/deliveries.ts";
import type { Destination } from "../../db/queries/destinations.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { withinRate } from "../limiter/rates.ts";
import { attemptDelivery } from "./attempt.ts";
import { deliverSoon } from "./dispatch.ts";
import { findWebhook } from "./webhooks.ts";

/** Tests and resendings together. Without a limit, anyone with a key could have us flood a stranger. */
const ASKED_SENDS_A_MINUTE = 60;

function findToSend(ctx: Context, accountId: string, id: string): Promise<Destination> {
  const rate = { rpm: ASKED_SENDS_A_MINUTE, who: "This account's testing and resending of webhooks" };
  return withinRate(ctx, { ...rate, of: ["webhook", accountId] }, () => findWebhook(ctx, accountId, id));
}

/** One attempt, made now, whatever the preferences and the hour. */
export async function testWebhook(ctx: Context, accountId: string, id: string): Promise<Delivery> {
  const webhook = await findToSend(ctx, accountId, id);
  const [noticeId, at] = [`ntc_${randomHex(16)}`, Date.now()];
  const notice: Notice = { id: noticeId, accountId, type: TEST_TYPE, at, data: { webhook_id: id } };
  const { attempt } = await attemptDelivery(ctx, webhook, notice);
  const tried = afterAttempt({ attempts: 0, history: [] }, attempt);
  const progress =
    tried.status === "pending" ? ({ ...tried, status: "failed", dueAt: null } as const) : tried;
  await recordTest(ctx.db, id, notice, progress);
  return { ...progress, noticeId, type: TEST_TYPE, at };
}

export async function resend(
  ctx: Context,
  accountId: string,
  id: string,
  noticeId: string,
): Promise<Delivery> {
  const { enabled } = await findToSend(ctx, accountId, id);
  if (!enabled) fail("conflict", "This webhook is switched off. Enable it first.");
  const delivery = await queueAgain(ctx.db, id, noticeId, Date.now());
  deliverSoon(ctx, accountId);
  return delivery ?? fail("not_found", "This webhook has no delivery with that id from the last 90 days.");
}
