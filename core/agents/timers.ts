import type { Book, KeyState } from "../account/book.ts";
import type { Change, Decision } from "../account/journal.ts";
import { HOUR_MS } from "../time.ts";
import { type Agent, RULEBOOK } from "./agent.ts";
import type { Approval } from "./approval.ts";
import { APPROVAL_AFTERLIFE_MS, REMINDER_MS, SESSION_AFTERLIFE_MS } from "./limits.ts";
import { endOf } from "./sessions.ts";

/** Something that falls due with no request. */
interface Timer {
  at: number;
  change: Change;
}

function approvalTimer(approval: Approval, now: number): Timer {
  const { id, status, isReminded, requestedAt, expiresAt } = approval;
  if (status === "pending" && !isReminded && now < expiresAt) {
    const change: Change = { type: "approval_reminded", approval: { ...approval, isReminded: true } };
    return { at: requestedAt + REMINDER_MS, change };
  }
  return { at: expiresAt + APPROVAL_AFTERLIFE_MS, change: { type: "approval_forgotten", approvalId: id } };
}

function agentTimer(book: Book, agent: Agent): Timer[] {
  const { line, keyHash, teamId, stop, quietAfterHours } = agent;
  if (stop) {
    const change: Change = { type: "agent_resumed", agent: { ...agent, stop: null }, actor: RULEBOOK };
    return stop.until === null ? [] : [{ at: stop.until, change }];
  }
  const tally = book.tallies.get(line);
  const key = book.keys.get(keyHash)?.settings;
  if (quietAfterHours === null || !tally || tally.isQuiet || !key || key.disabled) return [];
  const { activeAt } = tally;
  const at = activeAt + quietAfterHours * HOUR_MS;
  const isExpired = (key.expiresAt ?? Infinity) <= at;
  return isExpired ? [] : [{ at, change: { type: "agent_fell_quiet", line, keyHash, teamId, activeAt } }];
}

/** A session waits for its calls, whose charges it must still bound. */
function sessionTimer(book: Book, { settings: key, heldPico }: KeyState): Timer[] {
  if (key.parent === null || heldPico > 0n) return [];
  const at = book.keys.has(key.parent) ? endOf(key) + SESSION_AFTERLIFE_MS : key.createdAt;
  return [{ at, change: { type: "session_forgotten", key } }];
}

function timersOf(book: Book, now: number): Timer[] {
  return [
    ...[...book.approvals.values()].map((approval) => approvalTimer(approval, now)),
    ...[...book.agents.values()].flatMap((agent) => agentTimer(book, agent)),
    ...[...book.keys.values()].flatMap((key) => sessionTimer(book, key)),
  ];
}

/** Reminds approvers, ends timed stops, tells of silence, and drops old approvals and sessions. No refusal waits on this. */
export function ringTimers(book: Book, now: number): Decision<null> {
  const due = timersOf(book, now).filter(({ at }) => at <= now);
  return { kind: "decided", value: null, changes: due.map(({ change }) => change) };
}

/** Infinite if there is none. */
export function nextTimer(book: Book, now: number): number {
  return timersOf(book, now).reduce((next, { at }) => Math.min(next, at), Infinity);
}
