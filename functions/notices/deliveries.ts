import * as z from "zod";
import { DELIVERY_STATUSES, OUTCOMES } from "../../core/notices/deliveries.ts";
import { isoTime } from "../../core/time.ts";
import { listDeliveries, type Delivery as Stored } from "../../db/queries/deliveries.ts";
import { shipJournal } from "../../services/accounts/client.ts";
import { resend, testWebhook } from "../../services/notices/asked-sends.ts";
import { findWebhook } from "../../services/notices/webhooks.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf } from "../shapes.ts";
import { NoticeId, NoticePaging } from "./shapes.ts";

const PATH = "/api/v1/webhooks/{id}";
const params = z.object({ id: z.string() });

const Delivery = z.object({
  id: z.string().describe("The notice's id, which is the webhook-id of every attempt."),
  type: z.string(),
  timestamp: z.string().describe("When the notice's cause happened."),
  status: z.enum(DELIVERY_STATUSES).describe("`held` is waiting for the end of quiet hours."),
  next_attempt_at: z.string().nullable(),
  attempt_count: z.int(),
  attempts: z
    .array(
      z.object({
        at: z.string(),
        outcome: z.enum(OUTCOMES),
        http_status: z.int().nullable(),
        latency_ms: z.int(),
      }),
    )
    .describe("The last ten, oldest first."),
});
const OneDelivery = z.object({ data: Delivery });

function present({ noticeId, type, at, status, dueAt, attempts, history }: Stored): z.input<typeof Delivery> {
  return {
    id: noticeId,
    type,
    timestamp: isoTime(at),
    status,
    next_attempt_at: isoTime(dueAt),
    attempt_count: attempts,
    attempts: history.map(({ at, outcome, httpStatus, latencyMs }) => ({
      at: isoTime(at),
      outcome,
      http_status: httpStatus,
      latency_ms: latencyMs,
    })),
  };
}

const sendTest = route({
  method: "post",
  path: `${PATH}/test`,
  summary: "Send a webhook a test event, once, and wait for its answer",
  access: "manage_account",
  params,
  reply: OneDelivery,
  handle: async ({ ctx, caller, params }) => ({
    data: present(await testWebhook(ctx, caller.accountId, params.id)),
  }),
});

const list = route({
  method: "get",
  path: `${PATH}/deliveries`,
  summary: "List a webhook's deliveries of the last 90 days, newest first",
  access: "read_account",
  params,
  query: NoticePaging.extend({ status: z.enum(DELIVERY_STATUSES).optional() }),
  reply: pageOf(Delivery),
  async handle({ ctx, caller, params, query }) {
    const webhook = await findWebhook(ctx, caller.accountId, params.id);
    await shipJournal(ctx, caller.accountId);
    const deliveries = await listDeliveries(ctx.db, webhook, { ...query, limit: query.limit + 1 });
    return pageFrom(deliveries.map(present), query.limit);
  },
});

const retry = route({
  method: "post",
  path: `${PATH}/deliveries/{notice}/retry`,
  summary: "Send a notice to a webhook again, under the same id",
  access: "manage_account",
  params: params.extend({ notice: NoticeId }),
  reply: OneDelivery,
  status: 202,
  handle: async ({ ctx, caller, params }) => ({
    data: present(await resend(ctx, caller.accountId, params.id, params.notice)),
  }),
});

export const deliveryRoutes = [sendTest, list, retry];
