import type { Attempt } from "../../core/notices/deliveries.ts";
import type { Notice } from "../../core/notices/notice.ts";
import type { OutwardChannel } from "../../core/notices/preferences.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Destination } from "../../db/queries/destinations.ts";
import type { Context } from "../context.ts";
import { withDeadline } from "../within.ts";
import type { SendOn } from "./channel.ts";
import { sendTelegram } from "./channels/telegram.ts";
import { sendWebhook } from "./channels/webhook.ts";

const SENDERS: Record<OutwardChannel, SendOn> = {
  webhook: ({ config }, to, notice, signal) => sendWebhook(config, to, notice, signal),
  telegram: sendTelegram,
};

const TIMEOUT_MS = 15 * SECOND_MS;

export async function attemptDelivery(ctx: Context, to: Destination, notice: Notice) {
  const at = Date.now();
  const { retryAfterMs, ...sent } = await withDeadline(TIMEOUT_MS, (signal) =>
    SENDERS[to.channel](ctx, to, notice, signal),
  );
  const attempt: Attempt = { ...sent, at, latencyMs: Date.now() - at };
  return { attempt, retryAfterMs };
}
