import * as z from "zod";
import { isoTime, SECOND_MS } from "../../core/time.ts";
import { botUsername, readWebhook, registerWebhook } from "../../services/telegram/webhook.ts";
import { route } from "../route.ts";

const Webhook = z.object({
  bot: z.string().nullable().describe("Its username."),
  url: z.string().nullable().describe("Where Telegram posts. Null until it is registered."),
  pending_updates: z.int(),
  last_error: z.object({ at: z.iso.datetime(), message: z.string() }).nullable(),
});

const getBot = route({
  method: "get",
  path: "/admin/telegram",
  summary: "Ask Telegram how the bot's webhook is doing. It is null without TELEGRAM_BOT_TOKEN.",
  access: "operator",
  reply: z.object({ data: z.object({ webhook: Webhook.nullable() }) }),
  async handle({ ctx }) {
    if (!ctx.config.TELEGRAM_BOT_TOKEN) return { data: { webhook: null } };
    const [bot, info] = await Promise.all([botUsername(ctx), readWebhook(ctx)]);
    const { url, pending_update_count, last_error_date: seconds, last_error_message: message = "" } = info;
    const last_error = seconds ? { at: isoTime(seconds * SECOND_MS), message } : null;
    return {
      data: { webhook: { bot, url: url || null, pending_updates: pending_update_count, last_error } },
    };
  },
});

const putWebhook = route({
  method: "put",
  path: "/admin/telegram/webhook",
  summary: "Register the bot's webhook, with its secret, and its commands",
  access: "operator",
  reads: { body: { class: "setting", use: "Tells Telegram where the gateway is.", kept: "Nothing." } },
  body: z
    .strictObject({
      origin: z
        .url({ protocol: /^https?$/ })
        .max(200)
        .optional()
        .describe("Default: where this request was sent."),
    })
    .optional(),
  reply: z.object({ data: Webhook.pick({ bot: true, url: true }) }),
  async handle({ ctx, body, origin }) {
    const url = await registerWebhook(ctx, body?.origin ?? origin());
    return { data: { bot: await botUsername(ctx), url } };
  },
});

export const operatorRoutes = [getBot, putWebhook];
