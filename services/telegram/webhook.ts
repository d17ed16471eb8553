import { OPERATOR } from "../../core/account/journal.ts";
import { OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { fail } from "../../core/errors.ts";
import { isSameSecret } from "../../core/secrets.ts";
import { COMMANDS } from "../../core/telegram/words.ts";
import { appendAudit } from "../../db/queries/audit.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { Bot, type Failure, tokenOf } from "./bot.ts";

export const WEBHOOK_PATH = "/telegram/webhook";
export const SECRET_HEADER = "x-telegram-bot-api-secret-token";

/** Derived, so that there is none to set or store. It outlasts a rotation of APP_SECRET, and the token alone does not give it. */
async function secretOf(ctx: Context, token: string): Promise<string> {
  return (await keyring.get(ctx)).digest("telegram webhook", token);
}

export async function checkWebhookSecret(ctx: Context, presented: string | null): Promise<null> {
  const token = ctx.config.TELEGRAM_BOT_TOKEN;
  if (token && presented && isSameSecret(presented, await secretOf(ctx, token))) return null;
  return fail(
    "invalid_webhook_secret",
    "Only Telegram posts here, with the secret that PUT /admin/telegram/webhook gave it.",
  );
}

function resultOf<Value>(outcome: { ok: true; result: Value } | Failure): Value {
  if (outcome.ok) return outcome.result;
  const check =
    "Check TELEGRAM_BOT_TOKEN and TELEGRAM_API_URL, and that the gateway is at a public HTTPS URL.";
  return fail("telegram_error", `Telegram did not take the request (${outcome.description}). ${check}`);
}

/** Tells Telegram where to post, with which secret, and which commands to offer. */
export async function registerWebhook(ctx: Context, origin: string): Promise<string> {
  const bot = new Bot(ctx.config);
  const secret_token = await secretOf(ctx, tokenOf(ctx.config));
  const url = new URL(WEBHOOK_PATH, origin).href;
  resultOf(
    await bot.call("setWebhook", { url, secret_token, allowed_updates: ["message", "callback_query"] }),
  );
  const event = { at: Date.now(), actor: OPERATOR, subject: "telegram", details: {} };
  await appendAudit(ctx.db, OPERATOR_CHAIN, [{ ...event, action: "bot.registered" }]);
  // The bot works without its menu, so a failure here is only logged.
  const commands = Object.entries(COMMANDS).map(([command, description]) => ({ command, description }));
  await bot.call("setMyCommands", { commands });
  return url;
}

export async function readWebhook({ config }: Context) {
  return resultOf(await new Bot(config).call("getWebhookInfo", {}));
}

const usernames = new WeakMap<Context["config"], string>();

/** Null without a bot, or while Telegram does not answer. */
export async function botUsername({ config }: Context): Promise<string | null> {
  if (config.TELEGRAM_BOT_TOKEN && !usernames.has(config)) {
    const me = await new Bot(config).call("getMe", {});
    if (me.ok) usernames.set(config, me.result.username);
  }
  return usernames.get(config) ?? null;
}
