import { json as readJson } from "node:stream/consumers";
import { afterAll, beforeAll, expect } from "vitest";
import * as z from "zod";
import { listen, sendJson } from "../../cli/local/http.ts";
import { eventually, useGateway } from "./gateway.ts";

export const BOT_TOKEN = "7000000001:AAHstandInToken_0123456789-abcdefghij";

const Data = z.string().refine((data) => data !== "" && Buffer.byteLength(data) <= 64, "BUTTON_DATA_INVALID");
const Keyboard = z.strictObject({
  inline_keyboard: z
    .array(
      z
        .array(z.strictObject({ text: z.string().min(1), callback_data: Data }))
        .min(1)
        .max(8),
    )
    .refine((rows) => rows.flat().length <= 100),
});
/** There is no `parse_mode` here, so a message that asked for markup would be a fault. */
const Written = {
  chat_id: z.int(),
  text: z
    .string()
    .max(4096)
    .refine((text) => text.trim() !== "" && text.isWellFormed()),
  entities: z
    .array(z.strictObject({ type: z.literal("code"), offset: z.int().min(0), length: z.int().min(1) }))
    .optional(),
  link_preview_options: z.strictObject({ is_disabled: z.literal(true) }),
  reply_markup: Keyboard.optional(),
};

/** What each method takes, from the Bot API's reference. Telegram asks for HTTPS, and its local server does not. */
const TAKES = {
  getMe: {},
  getWebhookInfo: {},
  setWebhook: {
    url: z.url(),
    secret_token: z.string().regex(/^[\w-]{1,256}$/),
    allowed_updates: z.array(z.enum(["message", "callback_query"])),
  },
  setMyCommands: {
    commands: z
      .array(
        z.strictObject({
          command: z.string().regex(/^[a-z0-9_]{1,32}$/),
          description: z.string().min(1).max(256),
        }),
      )
      .max(100),
  },
  sendMessage: Written,
  editMessageText: { ...Written, message_id: z.int() },
  deleteMessage: { chat_id: z.int(), message_id: z.int() },
  sendChatAction: { chat_id: z.int(), action: z.literal("typing") },
  answerCallbackQuery: {
    callback_query_id: z.string(),
    text: z.string().max(200).optional(),
    show_alert: z.boolean().optional(),
  },
  getFile: { file_id: z.string() },
};

/** Even without `parse_mode`, Telegram makes each command and URL tappable, unless it is set as code. */
function tapsIn({ text, entities = [] }) {
  const isCode = (at, found) =>
    entities.some(({ offset, length }) => at < offset + length && offset < at + found.length);
  return [...text.matchAll(/https?:\/\/[^\s"]+|(?<![\w/<>])\/\w{1,64}(?![\w/<>])/g)]
    .filter(({ 0: found, index }) => !isCode(index, found))
    .map(([found]) => found);
}

class Refusal extends Error {
  constructor(status, description, parameters) {
    super(description);
    this.body = { ok: false, error_code: status, description, parameters };
  }
}

let serial = 1000;

/** A Bot API on loopback. `faults` has each request that Telegram would have refused for its form. */
export async function startBotApi() {
  const [people, presses, files] = [new Map(), new Map(), new Map()];
  const api = { webhook: null, commands: [], faults: [], calls: [] };

  function personAt(chatId, method) {
    const person = people.get(chatId);
    if (!person) throw new Refusal(400, "Bad Request: chat not found");
    if (person.hasBlocked) throw new Refusal(403, "Forbidden: bot was blocked by the user");
    const retry_after = method === "sendMessage" ? person.floodWaits.shift() : undefined;
    if (retry_after) throw new Refusal(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });
    return person;
  }
  const shown = (args) => ({
    text: args.text,
    taps: tapsIn(args),
    buttons: args.reply_markup?.inline_keyboard.flat() ?? [],
  });

  const METHODS = {
    getMe: () => ({ id: 7000000001, is_bot: true, first_name: "Stand-in", username: "stand_in_bot" }),
    getWebhookInfo: () => ({
      url: api.webhook?.url ?? "",
      has_custom_certificate: false,
      pending_update_count: 0,
    }),
    setWebhook: (webhook) => Boolean(Object.assign(api, { webhook })),
    setMyCommands: ({ commands }) => Boolean(Object.assign(api, { commands })),
    sendChatAction: ({ chat_id }) => Boolean(personAt(chat_id)),
    sendMessage(args) {
      const message = { message_id: ++serial, ...shown(args) };
      personAt(args.chat_id, "sendMessage").got.push(message);
      return {
        message_id: message.message_id,
        date: 1,
        chat: { id: args.chat_id, type: "private" },
        text: args.text,
      };
    },
    editMessageText(args) {
      const message = personAt(args.chat_id).got.find(({ message_id }) => message_id === args.message_id);
      if (!message) throw new Refusal(400, "Bad Request: message to edit not found");
      if (message.text === args.text && message.buttons.length === 0 && !args.reply_markup)
        throw new Refusal(
          400,
          "Bad Request: message is not modified: specified new message content is the same",
        );
      return Boolean(Object.assign(message, shown(args)));
    },
    deleteMessage({ chat_id, message_id }) {
      const person = personAt(chat_id);
      if (person.keepsMessages || !person.sent.delete(message_id))
        throw new Refusal(400, "Bad Request: message can't be deleted");
      return true;
    },
    answerCallbackQuery({ callback_query_id, text = "" }) {
      if (api.isLateForPresses || presses.get(callback_query_id) !== null)
        throw new Refusal(400, "Bad Request: query is too old or query ID is invalid");
      return Boolean(presses.set(callback_query_id, text));
    },
    getFile({ file_id }) {
      if (!files.has(file_id)) throw new Refusal(400, "Bad Request: invalid file_id");
      return { file_id, file_unique_id: file_id, file_path: `photos/${file_id}` };
    },
  };

  const listener = await listen(async (request, response) => {
    const [, isFile, token, rest] = /^\/(file\/)?bot([^/]+)\/(.+)$/.exec(request.url) ?? [];
    try {
      if (token !== BOT_TOKEN) throw new Refusal(401, "Unauthorized");
      if (isFile) return void response.end(files.get(rest.replace("photos/", "")));
      api.calls.push(rest);
      if (api.isDown) return void response.destroy();
      const parsed = z.strictObject(TAKES[rest] ?? { method: z.never() }).safeParse(await readJson(request));
      if (!parsed.success) api.faults.push(`${rest}: ${parsed.error.message}`);
      if (!parsed.success) throw new Refusal(400, "Bad Request");
      sendJson(response, 200, { ok: true, result: METHODS[rest](parsed.data) });
    } catch (error) {
      sendJson(response, error.body.error_code, error.body);
    }
  });

  const secretHeader = () => ({ "x-telegram-bot-api-secret-token": api.webhook.secret_token });

  async function deliver(update) {
    const headers = { "content-type": "application/json", ...secretHeader() };
    const response = await fetch(api.webhook.url, { method: "POST", headers, body: JSON.stringify(update) });
    expect(response.status, await response.text()).toBe(200);
  }

  /** Someone with a private chat. `got` has the bot's messages as they now stand, and `sent` their own that remain. */
  function person(names = { first_name: "Someone" }) {
    const id = 5_000_000_000 + ++serial;
    const [from, chat] = [
      { id, is_bot: false, ...names },
      { id, type: "private", ...names },
    ];
    const self = {
      id,
      got: [],
      sent: new Set(),
      /** The `retry_after` of each of the next messages to them. */
      floodWaits: [],
      updateOf(fields) {
        const message_id = ++serial;
        self.sent.add(message_id);
        const said = typeof fields === "string" ? { text: fields } : fields;
        return { update_id: ++serial, message: { message_id, date: 1, from, chat, ...said } };
      },
      /** Gives the text that the bot sent before it answered the webhook. */
      async say(fields) {
        const before = self.got.length;
        await deliver(self.updateOf(fields));
        return self.got
          .slice(before)
          .map(({ text }) => text)
          .join("");
      },
      /** Gives the words that were shown for the press. */
      async press({ message_id, buttons }, label) {
        const [id, { callback_data: data }] = [String(++serial), buttons.find(({ text }) => text === label)];
        presses.set(id, null);
        const callback_query = { id, from, chat_instance: "1", message: { message_id, date: 1, chat }, data };
        await deliver({ update_id: ++serial, callback_query });
        return presses.get(id);
      },
      /** Waits for a message with these words. */
      told: (words) =>
        eventually(() => {
          const message = self.got.findLast(({ text }) => text.includes(words));
          expect(message, `${words} in ${JSON.stringify(self.got)}`).toBeDefined();
          return message;
        }),
    };
    people.set(id, self);
    return self;
  }

  return Object.assign(api, listener, {
    variables: { TELEGRAM_BOT_TOKEN: BOT_TOKEN, TELEGRAM_API_URL: listener.url },
    ...{ secretHeader, deliver, person },
    register: (gateway) => gateway.admin.data("PUT", "/admin/telegram/webhook"),
    file(bytes, more = {}) {
      const file_id = `file${++serial}`;
      files.set(file_id, bytes);
      return { file_id, file_unique_id: file_id, file_size: bytes.length, width: 90, height: 90, ...more };
    },
    /** Someone whose chat is linked as this key or member. */
    async linked(client, someone = person()) {
      const { code } = await client.data("POST", "/api/v1/telegram/codes");
      expect(await someone.say(`/start ${code}`)).toContain("is linked as");
      return someone;
    },
    /** Someone who talks to a model at this key's cost. */
    async talker({ key }, model, someone = person()) {
      expect(await someone.say(`/key ${key}`)).toContain("pays for this chat");
      expect(await someone.say(`/model ${model}`)).toContain(`go to ${model}`);
      return someone;
    },
  });
}

/** One gateway for a test file, with a bot whose webhook is registered. Nothing that it sends may be malformed. */
export async function useGatewayWithBot({ variables, ...options } = {}) {
  const telegram = await startBotApi();
  afterAll(async () => {
    await telegram.close();
    expect(telegram.faults).toEqual([]);
  });
  const gateway = useGateway({ ...options, variables: { ...telegram.variables, ...variables } });
  beforeAll(async () => void (await telegram.register(gateway)));
  return { gateway, telegram };
}
