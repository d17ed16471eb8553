import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import type { Caller } from "../calls/caller.ts";
import type { Library } from "../history/library.ts";
import type { Chat, Settings } from "../history/shapes.ts";
import type { Keeper } from "../vault/keeper.ts";

// Every field in these views has autocomplete="off". Otherwise Chromium writes what is typed in it to disk, to restore the tab.

export type Model = ItemOf<"GET /api/v1/models">;

export interface Desk {
  library: Library;
  keeper: Keeper;
  caller: Caller;
  models: Model[];
  /** The one that is shown. */
  chat: Chat;
  /** The ids of its replies that are being written. */
  writing: string[];
  set(changes: Partial<Settings>): void;
  open(chatId: string): void;
  begin(folderId?: string): void;
  /** Shows one dialog, in place of any other. */
  show(dialog: VNode): void;
  hide(): void;
}

export const DeskContext = createContext<Desk | null>(null);

export function useDesk(): Desk {
  const desk = useContext(DeskContext);
  if (!desk) throw new Error("useDesk needs the chat's App around it");
  return desk;
}

export const nameOf = (models: Model[], id: string) => models.find((model) => model.id === id)?.name ?? id;

/** For after an action whose own button goes away. */
export function focusComposer(): void {
  setTimeout(() => document.getElementById("chat-message")?.focus());
}
