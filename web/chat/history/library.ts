import { after } from "./chat.ts";
import { merge } from "./merge.ts";
import type { Chat, Item, ItemOfKind } from "./shapes.ts";

/** All that the page knows, in memory. It stores nothing: see vault/keeper.ts. */
export class Library {
  private readonly items = new Map<string, Item>();
  private readonly watchers = new Set<() => void>();
  /** Told of each change that this tab makes and that is worth saving. */
  onEdit: (id: string) => void = () => {};
  /** Counts changes, but for a reply's growing. */
  edition = 0;

  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  notify(): void {
    for (const watcher of this.watchers) watcher();
  }

  item(id: string): Item | undefined {
    return this.items.get(id);
  }

  get<Kind extends Item["kind"]>(kind: Kind, id: string | null): ItemOfKind<Kind> | undefined {
    const item = this.items.get(id ?? "");
    return item?.kind === kind ? (item as ItemOfKind<Kind>) : undefined;
  }

  /** Leaves out a chat that has not begun. */
  kept(): Item[] {
    return [...this.items.values()].filter(hasBegun);
  }

  all<Kind extends Item["kind"]>(kind: Kind): ItemOfKind<Kind>[] {
    return this.kept().filter((item): item is ItemOfKind<Kind> => item.kind === kind);
  }

  put(item: Item, { isPassing = false } = {}): void {
    this.items.set(item.id, { ...item, at: after(this.items.get(item.id)?.at) });
    if (!isPassing) this.edition++;
    if (!isPassing && hasBegun(item)) this.onEdit(item.id);
    this.notify();
  }

  /** Does nothing once the chat has been deleted or locked away. */
  change(id: string, change: (chat: Chat) => Chat, options?: { isPassing: boolean }): void {
    const chat = this.get("chat", id);
    if (chat) this.put(change(chat), options);
  }

  delete(id: string): void {
    this.put({ kind: "deleted", id, at: 0 });
  }

  /** Takes in versions from the vault or a file. */
  absorb(items: Item[]): void {
    for (const item of items) this.items.set(item.id, merge(this.items.get(item.id), item));
    this.edition++;
    this.notify();
  }

  clear(): void {
    this.items.clear();
    this.absorb([]);
  }
}

const hasBegun = (item: Item) => item.kind !== "chat" || item.turns.length > 0;
