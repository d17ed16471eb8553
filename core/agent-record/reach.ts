import type { Book } from "../account/book.ts";
import { type Actor, type Decision, decided, refused } from "../account/journal.ts";
import { type Agent, stopOf } from "../agents/agent.ts";
import { asPrincipalOf, asReaderOf, type Errand } from "../agents/reach.ts";
import { type KeySettings, personOf } from "../keys/settings.ts";

/** An agent whose record the asker may use. */
export interface Reached extends Pick<Agent, "line" | "keyHash" | "teamId"> {
  hasRules: boolean;
  isStopped: boolean;
  /** The asker, as an audit entry names it. */
  actor: Actor;
}

const NOT_A_SESSION = refused(
  "insufficient_scope",
  "A session cannot read its agent's record, which has other sessions' work too. Use the agent's own key.",
);

function reached(agent: Agent, asker: KeySettings | null, { actor }: Errand, now: number) {
  const { line, keyHash, teamId, rules } = agent;
  const state = { hasRules: rules !== null, isStopped: stopOf(agent, now) !== null };
  return decided<Reached>({ line, keyHash, teamId, ...state, actor: personOf(asker) ?? actor });
}

export function readRecordOf(book: Book, errand: Errand, now: number): Decision<Reached> {
  return asReaderOf(book, errand, now, (agent, _key, reader) =>
    reader?.parent ? NOT_A_SESSION : reached(agent, reader, errand, now),
  );
}

/** To keep or publish something in an agent's name takes whoever may change its rules. */
export function speakFor(book: Book, errand: Errand, now: number): Decision<Reached> {
  return asPrincipalOf(book, errand, now, (agent, _key, manager) => reached(agent, manager, errand, now));
}
