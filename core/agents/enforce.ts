import type { Book, KeyState } from "../account/book.ts";
import type { Change } from "../account/journal.ts";
import type { Problem } from "../errors.ts";
import { lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { isoTime } from "../time.ts";
import { type Agent, heldBy, RULEBOOK, type Stop } from "./agent.ts";
import { type Approval, statusOf } from "./approval.ts";
import { picoOf, rollingCaps } from "./caps.ts";
import type { Ruling } from "./changes.ts";
import type { Situation } from "./evaluate.ts";
import { amountOf, type Intent } from "./intent.ts";
import {
  APPROVAL_MS,
  MAX_APPROVALS_AN_ACCOUNT,
  MAX_PENDING_APPROVALS,
  MAX_RECORDED_DENIALS,
  MAX_RECORDED_TOOLS,
} from "./limits.ts";
import { isBreaker, type Reason, type ReasonCode, type Verdict } from "./reasons.ts";
import type { Rulebook, Rules } from "./rulebook.ts";
import { spentInWindow } from "./tally.ts";
import { countIn, sumIn, WINDOWS } from "./windows.ts";

/** A key that has a rulebook, as it stands. */
export interface Ruled extends Situation {
  agent: Agent;
  rules: Rules;
  keyHash: string;
}

export function findRuled(book: Book, key: KeyState): Ruled | null {
  const line = lineOf(key.settings);
  const [agent, tally] = [book.agents.get(line), book.tallies.get(line)];
  if (!agent?.rules || !tally) return null;
  return { agent, rules: agent.rules, tally, heldPico: heldBy(key), keyHash: key.settings.hash };
}

/** What an approval would be bound to. */
export interface Plea {
  /** The id that a new approval would get. */
  newId: string;
  digest: string;
  /** The most that the same request could come to on another try. */
  widest: Intent;
  /** The approval that the agent has brought. */
  approvalId: string | null;
}

export interface Case {
  id: string;
  intent: Intent;
  verdict: Verdict;
  /** Null for work that cannot be sent again. */
  plea: Plea | null;
}

export type Enforcement =
  /** `changes` use up its approval, if it has one. The ruling is the caller's to record with them. */
  | { kind: "allowed"; ruling: Ruling; ceilingPico: Pico | null; changes: Change[] }
  | { kind: "refused"; decision: "deny" | "ask"; problem: Problem; changes: Change[] };

/** Carries out a verdict. An approval is looked at only if the rulebook asks for one, so it never lifts a denial. */
export function enforce(book: Book, ruled: Ruled, at: Case, now: number): Enforcement {
  const { verdict, plea } = at;
  if (verdict.decision === "allow")
    return { kind: "allowed", ruling: rulingOf(ruled, at, verdict), ceilingPico: null, changes: [] };
  if (verdict.decision === "deny") return deny(ruled, at, now);
  const cannotWait = (message: string) =>
    turnAway(ruled, at, "agent_policy_denied", [...verdict.reasons, { code: "cannot_wait", message }], now);
  if (!plea)
    return cannotWait(
      "Nobody can wait for one here. Send it as a single call, or have the rulebook changed.",
    );
  if (plea.approvalId !== null) return present(ruled, at, book.approvals.get(plea.approvalId), now);

  const all = [...book.approvals.values()];
  const own = all.filter((approval) => approval.line === ruled.agent.line && approval.expiresAt > now);
  const same = own.find((approval) => approval.status !== "used" && covers(approval, ruled, at));
  if (same) return same.status === "denied" ? present(ruled, at, same, now) : awaiting(at, same);
  const surplus = all
    .filter(({ status, expiresAt }) => status === "used" || expiresAt <= now)
    .slice(0, all.length < MAX_APPROVALS_AN_ACCOUNT ? 0 : 1);
  const isFull = all.length - surplus.length >= MAX_APPROVALS_AN_ACCOUNT;
  if (isFull || own.filter(({ status }) => status === "pending").length >= MAX_PENDING_APPROVALS) {
    const message = `An agent can wait for ${MAX_PENDING_APPROVALS} approvals at once, and an account for ${MAX_APPROVALS_AN_ACCOUNT}. Wait for those first.`;
    return cannotWait(message);
  }
  const approval = newApproval(ruled, verdict, plea, now);
  const ruling = rulingOf(ruled, at, verdict, approval.id);
  return awaiting(
    at,
    approval,
    ...surplus.map(({ id }): Change => ({ type: "approval_forgotten", approvalId: id })),
    { type: "agent_ruled", ruling, isBreach: false },
    { type: "approval_requested", approval },
  );
}

/** Why a denial for these reasons also stops the agent, if it does. */
export function stopCause({ on_breach }: Rulebook, codes: ReasonCode[]): Stop["cause"] | undefined {
  return codes.find(isBreaker) ?? (on_breach === "kill" ? "breach" : undefined);
}

function deny(ruled: Ruled, at: Case, now: number): Enforcement {
  const { agent, rules, tally } = ruled;
  const { reasons } = at.verdict;
  const codes = reasons.map(({ code }) => code);
  const cause = stopCause(rules.rulebook, codes);
  const problem = problemOf("agent_policy_denied", reasons, cause && "The agent has been stopped.");
  const denial: Change = { type: "agent_ruled", ruling: rulingOf(ruled, at, at.verdict), isBreach: true };
  if (!cause) {
    const isFlood = countIn(tally.denials, WINDOWS.tenMinutes, now) >= MAX_RECORDED_DENIALS;
    return { kind: "refused", decision: "deny", problem, changes: isFlood ? [] : [denial] };
  }
  const stopped = { ...agent, stop: { at: now, until: null, cause, reason: null } };
  const changes: Change[] = [denial, { type: "agent_stopped", agent: stopped, actor: RULEBOOK }];
  return { kind: "refused", decision: "deny", problem, changes };
}

function present(ruled: Ruled, at: Case, approval: Approval | undefined, now: number): Enforcement {
  const refuse = (message: string) =>
    turnAway(ruled, at, "agent_approval_invalid", [{ code: "approval_invalid", message }], now);
  const again = "Send the request without it, to ask for a new one.";
  if (!approval || approval.keyHash !== ruled.keyHash)
    return refuse(`This key has no such approval. ${again}`);
  if (!covers(approval, ruled, at))
    return refuse(`This approval is for another request, or for a cheaper model or price. ${again}`);
  const status = statusOf(approval, now);
  if (status === "pending") return awaiting(at, approval);
  if (status === "used" || status === "expired")
    return refuse(`This approval has ${status === "used" ? "been used" : "expired"}. ${again}`);
  if (status === "denied") {
    const reason = { code: "approval_denied", message: "An approver has denied this request." } as const;
    return turnAway(ruled, at, "agent_approval_denied", [reason], now, approval.id);
  }
  return {
    kind: "allowed",
    ruling: rulingOf(ruled, at, { ...at.verdict, decision: "allow" }, approval.id),
    ceilingPico: amountOf(approval.intent),
    changes: [{ type: "approval_used", approval: { ...approval, status: "used" } }],
  };
}

/** The digest binds the tools and the prompt. The models and the price can change under it, so they are checked too. */
function covers(
  { keyHash, digest, intent: approved }: Approval,
  ruled: Ruled,
  { intent, plea }: Case,
): boolean {
  if (keyHash !== ruled.keyHash || digest !== plea?.digest || amountOf(intent) > amountOf(approved))
    return false;
  if (intent.kind === "action" || approved.kind === "action") return intent.kind === approved.kind;
  return intent.lane === approved.lane && intent.models.every((model) => approved.models.includes(model));
}

function awaiting({ verdict }: Case, { id, status, expiresAt }: Approval, ...changes: Change[]): Enforcement {
  const first =
    status === "approved"
      ? "It has one: send"
      : `Poll GET /api/v1/agents/approvals/${id}, and once it is approved send`;
  const remedy = `${first} the same request with X-Agent-Approval: ${id}, before ${isoTime(expiresAt)}.`;
  const problem = problemOf("agent_approval_required", verdict.reasons, remedy, id);
  return { kind: "refused", decision: "ask", problem, changes };
}

/** A refusal that is no breach of the rules. */
function turnAway(
  ruled: Ruled,
  at: Case,
  type: Problem["type"],
  reasons: Reason[],
  now: number,
  approvalId?: string,
): Enforcement {
  const isFlood = countIn(ruled.tally.setbacks, WINDOWS.tenMinutes, now) >= MAX_RECORDED_DENIALS;
  const ruling = rulingOf(ruled, at, { decision: "deny", reasons }, approvalId);
  const changes: Change[] = isFlood ? [] : [{ type: "agent_ruled", ruling, isBreach: false }];
  return {
    kind: "refused",
    decision: "deny",
    problem: problemOf(type, reasons, undefined, approvalId),
    changes,
  };
}

function problemOf(type: Problem["type"], reasons: Reason[], more?: string, approvalId?: string): Problem {
  return {
    type,
    message: [...reasons.map(({ message }) => message), ...(more ? [more] : [])].join(" "),
    ruling: { reasons, approval_id: approvalId },
    // Not every dialect's error has a place for it.
    ...(approvalId && { headers: { "x-agent-approval-id": approvalId } }),
  };
}

function rulingOf({ agent, rules, keyHash }: Ruled, at: Case, verdict: Verdict, approvalId?: string): Ruling {
  const { decision, reasons } = verdict;
  const intent = recorded(at.intent, rules.rulebook.tools !== undefined);
  const [line, sha256] = [agent.line, rules.sha256];
  return {
    id: at.id,
    line,
    keyHash,
    sha256,
    intent,
    decision,
    reasons: reasons.map(({ code }) => code),
    approvalId,
  };
}

/** A tool's name is the caller's text, so it is kept only where a rule or an approver needs it. */
function recorded(intent: Intent, needsTools: boolean): Intent {
  if (intent.kind === "action") return intent;
  return { ...intent, tools: needsTools ? (intent.tools?.slice(0, MAX_RECORDED_TOOLS) ?? null) : null };
}

function newApproval(ruled: Ruled, { reasons }: Verdict, plea: Plea, now: number): Approval {
  const { agent, keyHash } = ruled;
  return {
    ...{ id: plea.newId, line: agent.line, keyHash, teamId: agent.teamId },
    ...{ intent: recorded(plea.widest, true), digest: plea.digest, reasons: reasons.map(({ code }) => code) },
    ...{ status: "pending", requestedAt: now, expiresAt: now + APPROVAL_MS, isReminded: false },
    ...{ decidedAt: null, decidedBy: null },
    ...daySoFar(ruled, plea.widest, now),
  };
}

function daySoFar({ rules: { rulebook }, tally }: Ruled, { kind }: Intent, now: number) {
  if (kind === "call") {
    const cap = rollingCaps(rulebook, tally, now).find(({ window }) => window === "day");
    return { daySpentPico: spentInWindow(tally, "day", now), dayCapPico: cap?.capPico ?? null };
  }
  const capUsd = rulebook.actions?.per_day_usd;
  const dayCapPico = capUsd === undefined ? null : picoOf(capUsd);
  return { daySpentPico: sumIn(tally.actionsDay, WINDOWS.day, now), dayCapPico };
}
