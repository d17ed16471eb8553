import * as z from "zod";
import { API_KEY_PREFIX } from "../keys/format.ts";

// Only what is named here is read of an update: no name, username or language.

const Sender = z.object({ id: z.int(), is_bot: z.boolean() });
const PrivateChat = z.object({ id: z.int(), type: z.literal("private") });
const File = z.object({ file_id: z.string(), file_size: z.number().optional() });

const Message = z.object({
  message_id: z.int(),
  from: Sender,
  chat: PrivateChat,
  text: z.string().optional(),
  caption: z.string().optional(),
  photo: z.array(File.extend({ width: z.number(), height: z.number() })).optional(),
  document: File.extend({ mime_type: z.string().optional() }).optional(),
  reply_to_message: z.object({ text: z.string().optional() }).optional(),
});
export type Message = z.output<typeof Message>;

const Press = z.object({
  id: z.string(),
  from: Sender,
  message: z.object({ message_id: z.int(), chat: PrivateChat }),
  data: z.string(),
});
export type Press = z.output<typeof Press>;

/** Telegram repeats an update that is refused, so one from a group, or of a kind that we do not take, passes as empty. */
export const Update = z.object({
  update_id: z.int(),
  message: Message.optional().catch(undefined),
  callback_query: Press.optional().catch(undefined),
});
export type Update = z.output<typeof Update>;

/** The person who sent it, in their own chat with the bot. */
export function personOf({ message, callback_query: press }: Update): number | null {
  const [from, chat] = message ? [message.from, message.chat] : [press?.from, press?.message.chat];
  return from && !from.is_bot && from.id === chat?.id ? from.id : null;
}

export interface Command {
  /** In lower case, without its slash or the bot's name. */
  name: string;
  argument: string;
}

export function commandOf(text: string): Command | null {
  const [head, name] = /^\s*\/(\w{1,32})(?:@\w{1,32})?(?=\s|$)/.exec(text) ?? [];
  return head && name ? { name: name.toLowerCase(), argument: text.slice(head.length).trim() } : null;
}

/** With its 32 hex digits, a code fits the 64 characters of a t.me link's `start`. */
export const CODE_PREFIX = "wb-link-v1-";

export function codeIn(text: string): string | null {
  return new RegExp(`${CODE_PREFIX}[0-9a-f]*`, "i").exec(text)?.[0] ?? null;
}

export function mentionsKey(text: string): boolean {
  return text.toLowerCase().includes(API_KEY_PREFIX);
}
