import { finderOf } from "../../ui/search.ts";
import { titleOf } from "./chat.ts";
import type { Chat } from "./shapes.ts";

const BEFORE = 16;
const AFTER = 80;

export interface Hit {
  chat: Chat;
  /** A turn that has the words, on whichever branch. */
  turnId?: string;
  excerpt?: string;
}

export function search(chats: Chat[], query: string): Hit[] {
  const find = finderOf(query);
  return chats.flatMap((chat): Hit[] => {
    if (find(titleOf(chat)) >= 0) return [{ chat }];
    const found = [...chat.turns, ...chat.replies].find(({ text }) => find(text) >= 0);
    if (!found) return [];
    const turn = chat.turns.find(({ id, replyIds }) => id === found.id || replyIds.includes(found.id));
    const at = find(found.text);
    const lead =
      at > BEFORE ? found.text.slice(at - BEFORE, at).replace(/^\S*\s?/, "…") : found.text.slice(0, at);
    const excerpt = lead + found.text.slice(at, at + AFTER);
    return [{ chat, turnId: turn?.id, excerpt }];
  });
}
