import { Answer } from "../../core/dialects/openai/answer.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { ERROR_STATUS, fail, WaybillError } from "../../core/errors.ts";
import type { Reply } from "../../core/telegram/buttons.ts";
import { MAX_ANSWER_CHARS } from "../../core/telegram/limits.ts";
import { codeIn, type Message, mentionsKey } from "../../core/telegram/update.ts";
import { ANY_COMMAND } from "../../core/telegram/words.ts";
import { SECOND_MS } from "../../core/time.ts";
import { keyPayer } from "../calls/payer.ts";
import { runCall } from "../calls/pipeline.ts";
import { CHOOSE_A_MODEL, openChat } from "./chat-settings.ts";
import { pictureOf } from "./photos.ts";
import type { Visit } from "./visit.ts";

const client = openAiClient("chat", "openai");

const ASKED_OF_A_PICTURE = "Describe this picture.";

/** No history is kept, so a message stands alone but for the one that it replies to. */
async function contentOf({ bot }: Visit, message: Message) {
  const url = await pictureOf(bot, message);
  const said =
    message.text ??
    (url
      ? (message.caption ?? ASKED_OF_A_PICTURE)
      : fail("unsupported_request", "Only text and photos can go to a model."));
  const earlier = message.reply_to_message?.text;
  const isQuotable = earlier && !mentionsKey(earlier) && !codeIn(earlier);
  const text = isQuotable ? `${earlier.replace(/^/gm, "> ")}\n\n${said}` : said;
  return url
    ? [
        { type: "text", text },
        { type: "image_url", image_url: { url } },
      ]
    : text;
}

/** Streamed, so that when the time is up there is something to send, and only that is paid for. */
export async function talk(visit: Visit, message: Message): Promise<Reply> {
  const { ctx, bot, chatId, arrivedAt } = visit;
  const { model, bearer } = await openChat(visit);
  if (!model) return { text: CHOOSE_A_MODEL };
  ctx.background("telegram", bot.call("sendChatAction", { chat_id: chatId, action: "typing" }));
  const messages = [{ role: "user", content: await contentOf(visit, message) }];

  const seconds = ctx.config.TELEGRAM_ANSWER_S;
  const late = `Cut off after ${seconds} seconds. Only what the model wrote by then is charged.`;
  const end = new AbortController();
  const timer = setTimeout(() => end.abort(), arrivedAt + seconds * SECOND_MS - Date.now());
  const call = (max_tokens?: number) => {
    const body = new TextEncoder().encode(JSON.stringify({ model, messages, max_tokens, stream: true }));
    return runCall(ctx, { client, body, payer: keyPayer(ctx, bearer), signal: end.signal });
  };
  try {
    const response = await call().catch((error) => call(fittingLimit(error)));
    const answer = new Answer(MAX_ANSWER_CHARS);
    for await (const bytes of response.body ?? []) {
      answer.push(bytes);
      if (answer.isFull) end.abort();
    }
    return { text: answer.inWords(end.signal.aborted ? late : null), inert: ANY_COMMAND };
  } catch (error) {
    if (end.signal.aborted) return { text: `[${late}]` };
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Nobody can set `max_tokens` from a chat, so a call whose worst case is over a budget is made with the most that fits. */
function fittingLimit(error: unknown): number {
  const isOverBudget = error instanceof WaybillError && ERROR_STATUS[error.problem.type] === 402;
  const fitting = isOverBudget && error.problem.metadata?.max_tokens;
  if (typeof fitting !== "number") throw error;
  return fitting;
}
