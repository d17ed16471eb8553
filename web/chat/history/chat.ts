import { maxPico, type Pico } from "../../../core/money/pico.ts";
import type { Call, Chat, Reply, Settings, Turn } from "./shapes.ts";

const TITLE_LENGTH = 60;

export const newId = (): string => crypto.randomUUID();

/** Now, or just after the last change if the clock has not passed it. */
export const after = (last = 0) => Math.max(Date.now(), last + 1);

const indexes = new WeakMap<object, Map<string, unknown>>();

/** A list is never changed in place, so its index is built once. */
export function byId<Entry extends { id: string }>(list: Entry[], ids: string[]): Entry[] {
  const index = indexes.get(list) ?? new Map(list.map((entry) => [entry.id, entry]));
  indexes.set(list, index);
  return ids.flatMap((id) => (index.get(id) as Entry | undefined) ?? []);
}

export function newChat(given: Pick<Settings, "models"> & Partial<Settings>): Chat {
  return {
    kind: "chat",
    id: newId(),
    at: Date.now(),
    settings: {
      title: "",
      folderId: null,
      system: "",
      lane: "public",
      capPico: null,
      leafId: null,
      ...given,
    },
    setAt: {},
    turns: [],
    pictures: [],
    replies: [],
    calls: [],
  };
}

export function newReply(model: string): Reply {
  return { id: newId(), at: Date.now(), model, text: "", reasoning: "", ending: null, note: null };
}

export function withSettings(chat: Chat, changes: Partial<Settings>): Chat {
  const names = Object.keys(changes) as (keyof Settings)[];
  const setAt = Object.fromEntries(names.map((name) => [name, after(chat.setAt[name])]));
  return { ...chat, settings: { ...chat.settings, ...changes }, setAt: { ...chat.setAt, ...setAt } };
}

export function withReply(chat: Chat, id: string, changes: Partial<Reply>): Chat {
  const changed = (reply: Reply) => (reply.id === id ? { ...reply, ...changes, at: after(reply.at) } : reply);
  return { ...chat, replies: chat.replies.map(changed) };
}

export function withCall(chat: Chat, id: string, changes: Partial<Call>): Chat {
  return { ...chat, calls: chat.calls.map((call) => (call.id === id ? { ...call, ...changes } : call)) };
}

/** The turns from the first to this one. */
export function pathTo(chat: Chat, id: string | null): Turn[] {
  const find = (id: string | null) => byId(chat.turns, id ? [id] : [])[0];
  const path: Turn[] = [];
  for (let turn = find(id); turn; turn = find(turn.parentId)) path.push(turn);
  return path.reverse();
}

/** The turn that was added last of this one and all that follow from it. */
export function latestUnder(chat: Chat, id: string): string {
  const under = new Set<string | null>([id]);
  for (const turn of chat.turns) if (under.has(turn.parentId)) under.add(turn.id);
  return [...under].at(-1) ?? id;
}

export function titleOf({ settings, turns: [first] }: Chat): string {
  return settings.title || (first ? excerpt(first.text) || "An image" : "New chat");
}

export function excerpt(text: string): string {
  const letters = Array.from(
    text
      .trim()
      .slice(0, 4 * TITLE_LENGTH)
      .replace(/\s+/g, " "),
  );
  return letters.slice(0, TITLE_LENGTH).join("") + (letters.length > TITLE_LENGTH ? "…" : "");
}

export function chargedFor(calls: Call[]): Pico {
  return calls.reduce((sum, { costPico }) => sum + BigInt(costPico ?? 0), 0n);
}

/** For the calls whose cost is not known yet. */
export function reservedFor(calls: Call[]): Pico {
  return calls.reduce((sum, call) => sum + BigInt(call.costPico === null ? call.reservedPico : 0), 0n);
}

/** What is left of the cap, over every branch. Null if there is no cap. */
export function roomOf({ settings: { capPico }, calls }: Chat): Pico | null {
  return capPico === null ? null : maxPico(BigInt(capPico) - chargedFor(calls) - reservedFor(calls), 0n);
}
