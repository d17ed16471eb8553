import type { Context } from "../context.ts";
import type { Bot } from "./bot.ts";

/** One update from one person, in their private chat. */
export interface Visit {
  ctx: Context;
  bot: Bot;
  /** A private chat has its user's id. */
  chatId: number;
  /** A keyed digest of that id, by which their rows are found. */
  person: string;
  arrivedAt: number;
}

/** What it takes to write to a chat, which a notice does without an update. */
export type Chat = Pick<Visit, "ctx" | "bot" | "chatId">;
