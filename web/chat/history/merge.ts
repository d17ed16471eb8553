import { after } from "./chat.ts";
import type { Call, Chat, Item, Settings } from "./shapes.ts";

/** How much has been learnt of a call. */
const KNOWLEDGE = { pending: 0, unknown: 1, free: 2, signed: 3, verified: 4, failed: 5 };
/** The receipt's id counts for most: all the rest can be found again with it, and nothing without. */
const knowledgeOf = ({ mark, receiptId }: Call) => KNOWLEDGE[mark] + (receiptId === null ? 0 : 10);

/** When the user last acted on it. A reply that grows in another tab must not undo a deletion. */
const workedAt = (item: Item) => (item.kind === "chat" ? Math.max(0, ...Object.values(item.setAt)) : item.at);

/** Two versions of one item, as one. Chats lose nothing; of anything else the later wins. */
export function merge(ours: Item | undefined, theirs: Item): Item {
  if (!ours) return theirs;
  if (ours.kind === "chat" && theirs.kind === "chat") return mergeChats(ours, theirs);
  return workedAt(theirs) > workedAt(ours) ? theirs : ours;
}

/** A file's item, fit to be merged. It undoes a deletion, and puts no other words under a mark earned here. */
export function fromFile(ours: Item | undefined, theirs: Item): Item {
  if (ours?.kind === "deleted") return restored(theirs, after(ours.at));
  if (ours?.kind !== "chat" || theirs.kind !== "chat") return theirs;
  const known = new Set(ours.calls.map(({ id }) => id));
  const verified = new Set(
    ours.calls.filter(({ mark }) => mark === "verified").map(({ replyId }) => replyId),
  );
  // A reply that was continued elsewhere brings that call with it, and so gets a lower mark.
  for (const { id, mark, replyId } of theirs.calls)
    if (!known.has(id) && mark !== "free") verified.delete(replyId);
  return { ...theirs, replies: theirs.replies.filter(({ id }) => !verified.has(id)) };
}

function restored(item: Item, at: number): Item {
  return item.kind === "chat" ? { ...item, at, setAt: { ...item.setAt, leafId: at } } : { ...item, at };
}

function mergeChats(ours: Chat, theirs: Chat): Chat {
  const later = (Object.keys(theirs.setAt) as (keyof Settings)[]).filter(
    (name) => (theirs.setAt[name] ?? 0) > (ours.setAt[name] ?? 0),
  );
  const laterOf = (values: Partial<Record<keyof Settings, unknown>>) =>
    Object.fromEntries(later.map((name) => [name, values[name]]));
  return {
    ...ours,
    at: Math.max(ours.at, theirs.at),
    settings: { ...ours.settings, ...laterOf(theirs.settings) },
    setAt: { ...ours.setAt, ...laterOf(theirs.setAt) },
    turns: union(ours.turns, theirs.turns, () => 0),
    pictures: union(ours.pictures, theirs.pictures, () => 0),
    replies: union(ours.replies, theirs.replies, ({ at }) => at),
    calls: union(ours.calls, theirs.calls, knowledgeOf),
  };
}

function union<Entry extends { id: string }>(ours: Entry[], theirs: Entry[], rank: (entry: Entry) => number) {
  const all = new Map(ours.map((entry) => [entry.id, entry]));
  for (const entry of theirs) {
    const known = all.get(entry.id);
    if (!known || rank(entry) > rank(known)) all.set(entry.id, entry);
  }
  return [...all.values()];
}
