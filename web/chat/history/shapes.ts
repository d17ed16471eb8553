import * as z from "zod";

// What the history is made of. The page imports only these types: zod loads with the vault.

const Id = z.uuid();
const Time = z.int().nonnegative().max(8.64e15);
const PicoText = z.string().regex(/^\d{1,25}$/);

const listOf = <Entry extends z.ZodType<{ id: string }>>(entry: Entry) =>
  z.array(entry).refine((list) => new Set(list.map(({ id }) => id)).size === list.length, "an id repeats");

const Settings = z.object({
  title: z.string(),
  folderId: Id.nullable(),
  system: z.string(),
  models: z.array(z.string()).min(1).max(2),
  lane: z.enum(["public", "attested"]),
  capPico: PicoText.nullable(),
  /** The last turn of the branch that is shown. */
  leafId: Id.nullable(),
});
export type Settings = z.infer<typeof Settings>;

/** A message with a reply from each model. It never changes: an edit or a retry is its sibling. */
const Turn = z.object({
  id: Id,
  parentId: Id.nullable(),
  at: Time,
  text: z.string(),
  pictureIds: z.array(Id),
  replyIds: z.array(Id).min(1).max(2),
});
export type Turn = z.infer<typeof Turn>;

const Picture = z.object({
  id: Id,
  name: z.string(),
  url: z.string().regex(/^data:image\/(png|jpeg|webp|gif);base64,/),
});
export type Picture = z.infer<typeof Picture>;

const Reply = z.object({
  id: Id,
  at: Time,
  model: z.string(),
  text: z.string(),
  reasoning: z.string(),
  /** A finish reason, `stopped` or `error`. Null while it is being written. */
  ending: z.string().nullable(),
  /** Why it failed, or what limited its length. */
  note: z.string().nullable(),
});
export type Reply = z.infer<typeof Reply>;

/** One request to the gateway. A reply that was continued has several. */
const Call = z.object({
  id: Id,
  replyId: Id,
  receiptId: z.string().nullable(),
  receipt: z.string().nullable(),
  /** What it takes from the chat's cap until its cost is known. */
  reservedPico: PicoText,
  costPico: PicoText.nullable(),
  mark: z.enum(["pending", "unknown", "free", "signed", "verified", "failed"]),
  steps: z.array(z.object({ status: z.enum(["proved", "not_proved", "failed"]), says: z.string() })),
});
export type Call = z.infer<typeof Call>;

function parentsComeFirst(turns: Turn[]): boolean {
  const seen = new Set<string | null>([null]);
  return turns.every(({ id, parentId }) => seen.has(parentId) && seen.add(id));
}

const item = { id: Id, at: Time };

const Chat = z.object({
  kind: z.literal("chat"),
  ...item,
  settings: Settings,
  /** When each setting last changed, so that two tabs can each change one. */
  setAt: z.partialRecord(Settings.keyof(), Time),
  turns: listOf(Turn).refine(parentsComeFirst, "a turn comes before its parent"),
  pictures: listOf(Picture),
  replies: listOf(Reply),
  calls: listOf(Call),
});
export type Chat = z.infer<typeof Chat>;

export const Item = z.discriminatedUnion("kind", [
  Chat,
  z.object({ kind: z.literal("folder"), ...item, name: z.string(), text: z.string() }),
  z.object({ kind: z.literal("prompt"), ...item, name: z.string(), text: z.string() }),
  // It has its reply's id, and outlives its chat.
  z.object({ kind: z.literal("answer"), ...item, name: z.string(), text: z.string(), model: z.string() }),
  // Without it, another tab would bring back what was deleted.
  z.object({ kind: z.literal("deleted"), ...item }),
]);
export type Item = z.infer<typeof Item>;
export type ItemOfKind<Kind extends Item["kind"]> = Extract<Item, { kind: Kind }>;
