import type { Book, KeyState } from "../account/book.ts";
import type { Actor } from "../account/journal.ts";
import type { Problem } from "../errors.ts";
import { type KeySettings, lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { isoTime } from "../time.ts";
import type { BreakerCode, Reason } from "./reasons.ts";
import type { Rules } from "./rulebook.ts";

/** What binds a key, its sessions and every key that it is rotated to. */
export interface Agent {
  /** See `lineOf`. */
  readonly line: string;
  /** The newest key of the line. */
  readonly keyHash: string;
  readonly teamId: string | null;
  /** While it follows a playbook, a copy of that one's. */
  readonly rules: Rules | null;
  readonly playbookId: string | null;
  readonly stop: Stop | null;
  /** Members' ids and keys' lines. Null for whoever may change its rules. */
  readonly approvers: string[] | null;
  readonly quietAfterHours: number | null;
}

export interface Stop {
  readonly at: number;
  /** Null until someone resumes it. */
  readonly until: number | null;
  readonly cause: "owner" | "breach" | BreakerCode;
  /** The owner's own words. */
  readonly reason: string | null;
}

export interface Playbook {
  readonly id: string;
  readonly name: string;
  /** Null for one that every team may follow. */
  readonly teamId: string | null;
  readonly rules: Rules;
  /** Counts the changes of its rules. */
  readonly version: number;
  readonly createdAt: number;
  readonly updatedAt: number;
}

/** The actor of what a rulebook does by itself. */
export const RULEBOOK: Actor = "job:rulebook";

export function agentOf(book: Book, key: KeySettings): Agent {
  const line = lineOf(key);
  const unbound = { rules: null, playbookId: null, stop: null, approvers: null, quietAfterHours: null };
  return (
    book.agents.get(line) ?? { line, keyHash: key.replacedBy ?? key.hash, teamId: key.teamId, ...unbound }
  );
}

export function stopOf(agent: Agent | undefined, now: number): Stop | null {
  return agent?.stop && (agent.stop.until ?? Infinity) > now ? agent.stop : null;
}

export function isLeashed(agent: Agent | undefined, now: number): boolean {
  return Boolean(agent?.rules ?? stopOf(agent, now));
}

export function heldBy({ heldPico, byokHeldPico = 0n }: KeyState): Pico {
  return heldPico + byokHeldPico;
}

/** Without the owner's words, which are not for the agent. */
export function whyStopped({ cause, until }: Stop): Reason {
  const by = cause === "owner" ? "its owner" : `its rulebook (${cause})`;
  const remedy = until === null ? "Its owner can resume it." : `It resumes at ${isoTime(until)}.`;
  return { code: "stopped", message: `This agent has been stopped by ${by}. ${remedy}` };
}

export function stoppedProblem(stop: Stop): Problem {
  const reason = whyStopped(stop);
  return { type: "agent_killed", message: reason.message, ruling: { reasons: [reason] } };
}
