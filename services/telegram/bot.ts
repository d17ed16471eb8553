import type { ApiMethods, ApiResponse, Opts } from "@grammyjs/types";
import { fail } from "../../core/errors.ts";
import type { Reply } from "../../core/telegram/buttons.ts";
import { piecesOf } from "../../core/telegram/pieces.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Config } from "../../core/variables.ts";
import { readWithin } from "../bytes.ts";
import { readText, send } from "../egress.ts";
import { log } from "../log.ts";
import { withDeadline } from "../within.ts";

// The token is in every URL here. So a failure is a value, and no error from `fetch` leaves this file.

const TIMEOUT_MS = 6 * SECOND_MS;
const DOWNLOAD_MS = 15 * SECOND_MS;
/** The longest `retry_after` that is waited out on the spot. */
const MAX_PAUSE_MS = 3 * SECOND_MS;
const MAX_REPLY_BYTES = 1024 * 1024;

type Method = keyof ApiMethods<never>;

export interface Failure {
  ok: false;
  /** Null if Telegram did not answer. */
  status: number | null;
  description: string;
  retryAfterMs?: number;
}
type Outcome<Name extends Method> = { ok: true; result: ReturnType<ApiMethods<never>[Name]> } | Failure;

/** Without `parse_mode` a text is shown as it is. A preview would have Telegram fetch any URL that a model wrote. */
function plain({ text, buttons, inert }: Reply) {
  const entities =
    inert &&
    [...text.matchAll(inert)].map(
      (found) => ({ type: "code", offset: found.index, length: found[0].length }) as const,
    );
  const markup = buttons && { reply_markup: { inline_keyboard: buttons } };
  return { text, entities, link_preview_options: { is_disabled: true }, ...markup };
}

export function tokenOf({ TELEGRAM_BOT_TOKEN }: Config): string {
  const message = "This gateway has no Telegram bot. Its operator can set TELEGRAM_BOT_TOKEN.";
  return TELEGRAM_BOT_TOKEN ?? fail("not_found", message);
}

export class Bot {
  readonly #config: Config;
  readonly #token: string;
  readonly #signal: AbortSignal | undefined;

  constructor(config: Config, signal?: AbortSignal) {
    this.#config = config;
    this.#signal = signal;
    this.#token = tokenOf(config);
  }

  async call<Name extends Method>(method: Name, args: Opts<never>[Name]): Promise<Outcome<Name>> {
    let outcome = await this.#post(method, args);
    if (!outcome.ok && outcome.retryAfterMs !== undefined && outcome.retryAfterMs <= MAX_PAUSE_MS) {
      await scheduler.wait(outcome.retryAfterMs);
      outcome = await this.#post(method, args);
    }
    if (!outcome.ok && !isUnchanged(outcome)) log("telegram_failed", { method, status: outcome.status });
    return outcome;
  }

  /** A long text goes as several messages, with the buttons on the last. Gives that one, or the first failure. */
  async say(chatId: number, { text, buttons, inert }: Reply): Promise<Outcome<"sendMessage">> {
    const pieces = piecesOf(text);
    const last = pieces.pop() ?? "";
    for (const piece of pieces) {
      const sent = await this.call("sendMessage", { chat_id: chatId, ...plain({ text: piece, inert }) });
      if (!sent.ok) return sent;
    }
    return this.call("sendMessage", { chat_id: chatId, ...plain({ text: last, buttons, inert }) });
  }

  /** Replaces a message's text, and takes its buttons away. Null once the message is so. */
  async rewrite(chatId: number, messageId: number, { text, inert }: Reply): Promise<Failure | null> {
    const last = piecesOf(text).at(-1) ?? "";
    const edit = { chat_id: chatId, message_id: messageId, ...plain({ text: last, inert }) };
    const outcome = await this.call("editMessageText", edit);
    return outcome.ok || isUnchanged(outcome) ? null : outcome;
  }

  /** Null if it cannot be had, or is over the limit. */
  async download(fileId: string, limit: number): Promise<Uint8Array | null> {
    const file = await this.call("getFile", { file_id: fileId });
    if (!file.ok || !file.result.file_path) return null;
    const path = `file/bot${this.#token}/${file.result.file_path}`;
    return this.#exchange(path, undefined, DOWNLOAD_MS, async (response) =>
      response.ok ? readWithin(response, limit) : null,
    );
  }

  async #post<Name extends Method>(method: Name, args: object): Promise<Outcome<Name>> {
    const read = async (response: Response): Promise<Outcome<Name>> => {
      const text = await readText(response, MAX_REPLY_BYTES);
      const reply: ApiResponse<ReturnType<ApiMethods<never>[Name]>> = JSON.parse(text ?? "");
      if (reply.ok) return reply;
      const seconds = reply.parameters?.retry_after;
      const description = String(reply.description).replaceAll(this.#token, "…");
      return {
        ok: false,
        status: response.status,
        description,
        retryAfterMs: seconds && seconds * SECOND_MS,
      };
    };
    const outcome = await this.#exchange(
      `bot${this.#token}/${method}`,
      JSON.stringify(args),
      TIMEOUT_MS,
      read,
    );
    return outcome ?? { ok: false, status: null, description: "The Bot API did not answer with its JSON" };
  }

  async #exchange<Value>(
    path: string,
    body: string | undefined,
    timeoutMs: number,
    read: (response: Response) => Promise<Value>,
  ): Promise<Value | null> {
    const url = `${this.#config.TELEGRAM_API_URL.replace(/\/+$/, "")}/${path}`;
    const headers = { "content-type": "application/json" };
    return withDeadline(timeoutMs, async (deadline) => {
      const signal = AbortSignal.any([deadline, ...(this.#signal ? [this.#signal] : [])]);
      return read(await send(this.#config, { url, chosenBy: "operator", headers, body, signal }));
    }).catch(() => null);
  }
}

function isUnchanged({ description }: Failure): boolean {
  return description.includes("message is not modified");
}
