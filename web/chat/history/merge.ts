import type { Call, Chat, Item, Settings } from "./shapes.ts";

/** How much has been learnt of a call. */
const KNOWLEDGE = { pending: 0, unknown: 1, free: 2, signed: 3, verified: 4, failed: 5 };
const knowledgeOf = ({ mark, receiptId }: Call) => 2 * KNOWLEDGE[mark] + Number(receiptId !== null);

/** Two versions of one item, as one. Chats lose nothing; of anything else the later wins. */
export function merge(ours: Item | undefined, theirs: Item): Item {
  if (!ours) return theirs;
  if (ours.kind === "chat" && theirs.kind === "chat") return mergeChats(ours, theirs);
  return theirs.at > ours.at ? theirs : ours;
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
