import { asActor } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import { type Actor, type Decision, decided, type Refusal, refused } from "../account/journal.ts";
import { DAY_MS } from "../time.ts";
import { type Agent, type Stop, stopOf } from "./agent.ts";
import { MAX_STOP_MS } from "./limits.ts";
import { asKeeperOf, asPrincipalOf, type Errand } from "./reach.ts";

export type StopOrder = Pick<Stop, "reason" | "until">;

function checkUntil({ until }: StopOrder, now: number): Refusal | null {
  if (until === null || (until > now && until <= now + MAX_STOP_MS)) return null;
  const message = `until: must be in the next ${MAX_STOP_MS / DAY_MS} days. Leave it out to stop until resumed.`;
  return refused("invalid_request", message, { param: "until" });
}

/** A stop is never shortened by another, since that would be resuming. */
export function stopAgent(book: Book, errand: Errand, order: StopOrder, now: number): Decision<boolean> {
  return asKeeperOf(book, errand, now, (was) => {
    const fault = checkUntil(order, now);
    if (fault) return fault;
    const present = stopOf(was, now);
    if (present && (present.until ?? Infinity) >= (order.until ?? Infinity)) return decided(false);
    const agent: Agent = { ...was, stop: { ...order, at: now, cause: "owner" } };
    return decided(true, { type: "agent_stopped", agent, actor: errand.actor });
  });
}

export function resumeAgent(book: Book, errand: Errand, now: number): Decision<boolean> {
  return asPrincipalOf(book, errand, now, (was) => {
    if (!stopOf(was, now)) return decided(false);
    return decided(true, { type: "agent_resumed", agent: { ...was, stop: null }, actor: errand.actor });
  });
}

/** Gives the hashes of the keys that it changed. Those that the actor may not change are passed over. */
function forEach(agents: Agent[], rule: (hash: string) => Decision<boolean>): Decision<string[]> {
  const done = agents.flatMap(({ keyHash }) => {
    const decision = rule(keyHash);
    return decision.kind === "decided" && decision.value ? { keyHash, changes: decision.changes } : [];
  });
  return {
    kind: "decided",
    value: done.map(({ keyHash }) => keyHash),
    changes: done.flatMap(({ changes }) => changes),
  };
}

/** Every key that has a rulebook. One without may be an app that people are using. */
export function stopAll(book: Book, order: StopOrder, actor: Actor, now: number): Decision<string[]> {
  return asActor(book, actor, "manage_keys", now, () => {
    const ruled = [...book.agents.values()].filter(({ rules }) => rules);
    return checkUntil(order, now) ?? forEach(ruled, (hash) => stopAgent(book, { hash, actor }, order, now));
  });
}

/** Leaves those that their own rulebooks stopped: each of those wants a look first. */
export function resumeAll(book: Book, actor: Actor, now: number): Decision<string[]> {
  return asActor(book, actor, "manage_team", now, () => {
    const stopped = [...book.agents.values()].filter((agent) => stopOf(agent, now)?.cause === "owner");
    return forEach(stopped, (hash) => resumeAgent(book, { hash, actor }, now));
  });
}
