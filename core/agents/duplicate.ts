import type { Book, KeyState } from "../account/book.ts";
import { type Change, type Decision, decided, refused } from "../account/journal.ts";
import { createKey } from "../account/keys.ts";
import type { Minted } from "../keys/settings.ts";
import { asPrincipalOf, type Errand } from "./reach.ts";
import { checkAgentRoom } from "./rulebooks.ts";

/** A new key with an agent's settings and rules, and none of its spending, history or stop. */
export function duplicateAgent(book: Book, errand: Errand, given: Minted & { name?: string }, now: number) {
  const { actor } = errand;
  const done = book.keys.get(given.hash);
  if (done) return decided(done);
  return asPrincipalOf(book, errand, now, (original, { settings }): Decision<KeyState> => {
    if (!original.rules) return refused("conflict", "This key has no rulebook. Create a key instead.");
    const source = book.keys.get(original.keyHash)?.settings ?? settings;
    const fresh = { disabled: false, toppedUpPico: 0n, toppedUpAt: null, line: null, updatedAt: null };
    const name = given.name ?? `${[...source.name].slice(0, 46).join("")} (copy)`;
    const made = checkAgentRoom(book) ?? createKey(book, { ...source, ...fresh, ...given, name }, actor, now);
    if (made.kind === "refused") return made;
    const agent = { ...original, line: given.hash, keyHash: given.hash, stop: null };
    const change: Change = { type: "agent_rules_saved", agent, source: "duplicate", actor };
    return decided(made.value, ...made.changes, change);
  });
}
