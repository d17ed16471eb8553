import type { Said } from "../../core/courier/chat.ts";
import { type HistoryMessage, historyOf, type Names, withContext } from "../../core/courier/context.ts";
import { MAX_CONTEXT_REPLIES } from "../../core/courier/limits.ts";
import { ifHopeless, type Platform } from "../../services/courier/platform.ts";
import type { Binding } from "../../services/courier/setup.ts";
import type { Shop } from "./shop.ts";
import type { Reply } from "./store.ts";

// A turn's text, with what the thread says around it. Only the first is in our storage.

const MAX_NAMES = 20;

function queuedText({ store, vault }: Shop, id: string): string {
  return vault.read<string>(id, store.replies.get(id)?.sealed ?? null) ?? "";
}

async function namesOf(platform: Platform, others: Said[]): Promise<Names> {
  const people = others
    .slice(-MAX_CONTEXT_REPLIES)
    .flatMap(({ by, author }) => (by === "person" ? author : []));
  const names: Names = new Map();
  for (const person of [...new Set(people)].slice(-MAX_NAMES))
    names.set(person, await platform.nameOf(person));
  return names;
}

/** Where every reply is a turn, only a thread that the agent has just joined has anything that it has not seen. */
export async function textWithContext(
  shop: Shop,
  platform: Platform,
  binding: Binding,
  id: string,
): Promise<string> {
  const { session, replies } = shop.store;
  const text = queuedText(shop, id);
  if (id === session.thread || (session.readTo && binding.thread_replies === "all")) return text;
  const thread = await platform.read(session, session.readTo).catch(ifHopeless([]));
  const others = thread.filter((said) => said.by !== "us" && said.id < id && !replies.get(said.id));
  return withContext(others, await namesOf(platform, others), text);
}

/** A message that was taken and is no turn, as one that a guardrail refused, goes with the context that it brought. */
function withoutBarred(taken: Reply[], thread: Said[]): Said[] {
  const kinds = new Map(taken.map(({ id, kind }) => [id, kind]));
  let isBarred = false;
  const kept = thread.toReversed().filter(({ id, by }) => {
    if (kinds.has(id)) isBarred = kinds.get(id) === "other";
    return by === "us" || !isBarred;
  });
  return kept.reverse();
}

export async function history(shop: Shop, platform: Platform, id: string): Promise<HistoryMessage[]> {
  const { session, replies } = shop.store;
  const text = queuedText(shop, id);
  const whole = id === session.thread ? [] : await platform.read(session, null).catch(ifHopeless([]));
  const taken = replies.where("true");
  const thread = withoutBarred(taken, whole);
  const turns = new Set(taken.filter(({ kind }) => kind !== "other").map((reply) => reply.id));
  const others = thread.filter((said) => said.id < id && !turns.has(said.id));
  return historyOf(thread, [...turns], await namesOf(platform, others), { id, text });
}
