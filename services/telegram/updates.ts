import { WaybillError } from "../../core/errors.ts";
import { splitKey } from "../../core/keys/format.ts";
import type { Reply } from "../../core/telegram/buttons.ts";
import {
  MAX_TOAST_CHARS,
  OVERTIME_MS,
  UPDATE_LIFE_MS,
  UPDATES_A_MINUTE,
} from "../../core/telegram/limits.ts";
import { piecesOf } from "../../core/telegram/pieces.ts";
import {
  codeIn,
  commandOf,
  type Message,
  mentionsKey,
  type Press,
  personOf,
  type Update,
} from "../../core/telegram/update.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { claimOnce } from "../limiter/client.ts";
import { withinRate } from "../limiter/rates.ts";
import { describeError, log } from "../log.ts";
import { problemOf } from "../problems.ts";
import { within } from "../within.ts";
import { Bot, tokenOf } from "./bot.ts";
import { talk } from "./chat.ts";
import { keepKey } from "./chat-settings.ts";
import { obey } from "./commands.ts";
import { press } from "./presses.ts";
import type { Visit } from "./visit.ts";

/** Returns when Telegram may be answered. It throws only before anything is done, and Telegram then sends the update again. */
export async function receive(ctx: Context, update: Update): Promise<void> {
  const [arrivedAt, chatId] = [Date.now(), personOf(update)];
  if (chatId === null) return;
  const person = (await keyring.get(ctx)).digest("telegram person", String(chatId));
  // The claim comes first, so a crash loses a message and never charges for it twice.
  const [botId] = tokenOf(ctx.config).split(":");
  const name = new TextEncoder().encode(`telegram ${botId} ${update.update_id}`);
  const claim = claimOnce(ctx, name, arrivedAt + UPDATE_LIFE_MS);
  // One that fails may yet have been written, and Telegram's next try would pass for a repeat. So its sender is told.
  if (!(await claim.catch(() => true))) return;

  const visit = { ctx, bot: new Bot(ctx.config), chatId, person, arrivedAt };
  const work = handle(visit, update, () => claim.then(() => checkRate(visit)));
  ctx.background("telegram", work);
  // The reply is kept back only for as long as a slow model needs beyond the time that work has after it.
  const waitMs = ctx.config.TELEGRAM_ANSWER_S * SECOND_MS - OVERTIME_MS;
  await within(Math.max(0, arrivedAt + waitMs - Date.now()), work);
}

/** Throws if the update may not be carried out. */
type Admit = () => Promise<null>;

async function handle(visit: Visit, { message, callback_query }: Update, admit: Admit): Promise<void> {
  if (message) {
    const reply = await read(visit, message, admit).catch((error) => ({ text: faultInWords(error) }));
    if (reply) await visit.bot.say(visit.chatId, reply);
  } else if (callback_query) await answerPress(visit, callback_query, admit);
}

function checkRate({ ctx, person }: Visit): Promise<null> {
  return withinRate(
    ctx,
    { of: ["telegram", person], rpm: UPDATES_A_MINUTE, who: "This chat" },
    async () => null,
  );
}

async function read(visit: Visit, message: Message, admit: Admit): Promise<Reply | null> {
  const text = message.text ?? message.caption ?? "";
  const command = commandOf(text);
  if (command?.name === "key" || mentionsKey(text))
    return takeKey(visit, message, command?.name === "key" ? command.argument : text.trim(), admit);
  await admit();
  // A t.me link sends its code after /start. Wherever one stands, it is not for a model to read.
  const code = codeIn(text);
  if (code) return obey(visit, { name: "link", argument: code });
  return command ? obey(visit, command) : talk(visit, message);
}

/** A message that may hold a key is deleted before anything else, and never goes to a model. */
async function takeKey(visit: Visit, { message_id }: Message, key: string, admit: Admit): Promise<Reply> {
  const how = "Send /key and a Waybill API key, with nothing else. Give it a key of its own, with a limit.";
  if (key === "") return { text: how };
  const { ok } = await visit.bot.call("deleteMessage", { chat_id: visit.chatId, message_id });
  const fate = ok
    ? "Your message is deleted, since it may hold a key."
    : "Your message may hold a key, and could not be deleted. Delete it yourself.";
  const outcome = await admit()
    .then(() => (splitKey(key) ? keepKey(visit, key) : `It was not used. ${how}`))
    .catch(faultInWords);
  return { text: `${fate}\n${outcome}` };
}

/** Telegram shows a button as busy until its press is answered. */
async function answerPress(visit: Visit, pressed: Press, admit: Admit): Promise<void> {
  const { text, isFault } = await admit()
    .then(async () => ({ text: await press(visit, pressed), isFault: false }))
    .catch((error) => ({ text: faultInWords(error), isFault: true }));
  const toast = { text: text && piecesOf(text, MAX_TOAST_CHARS)[0], show_alert: isFault };
  const { ok } = await visit.bot.call("answerCallbackQuery", { callback_query_id: pressed.id, ...toast });
  // Telegram takes that answer only for a short while, and a stop that failed slowly must not pass for done.
  if (!ok && isFault && text) await visit.bot.say(visit.chatId, { text });
}

function faultInWords(error: unknown): string {
  if (!(error instanceof WaybillError))
    log("background_failed", { task: "telegram", ...describeError(error) });
  const { type, message, billing } = problemOf(error);
  // The API's own words for this speak of routes.
  if (type === "insufficient_scope") return "This chat's key or role does not allow that.";
  return billing ? `${message} ${billing}` : message;
}
