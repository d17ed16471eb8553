import * as z from "zod";
import { Update } from "../../core/telegram/update.ts";
import { receive } from "../../services/telegram/updates.ts";
import { WEBHOOK_PATH } from "../../services/telegram/webhook.ts";
import { route } from "../route.ts";

export const webhook = route({
  method: "post",
  path: WEBHOOK_PATH,
  summary: "Take an update from Telegram. One that comes again does nothing.",
  access: "telegram",
  reads: {
    body: {
      class: "content",
      use: "A command or a press is carried out. Any other text, and a photo without its metadata, goes to the model that its sender chose. Telegram can read all of it.",
      kept: "No text and no photo. A key that was given, sealed, and the chosen model, in telegram_chats; the sender's Telegram id, which is personal data, sealed or as a keyed digest; a call's record, in generations.",
    },
  },
  body: Update,
  reply: z.object({}),
  async handle({ ctx, body }) {
    await receive(ctx, body);
    return {};
  },
});
