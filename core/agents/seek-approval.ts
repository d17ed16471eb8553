import type { Book } from "../account/book.ts";
import type { Change } from "../account/journal.ts";
import type { Problem } from "../errors.ts";
import { isoTime } from "../time.ts";
import { type Approval, statusOf } from "./approval.ts";
import { picoOf, rollingCaps } from "./caps.ts";
import { type Case, type Enforcement, type Plea, problemOf, type Ruled, recorded, rulingOf } from "./case.ts";
import { amountOf, type Intent } from "./intent.ts";
import {
  APPROVAL_MS,
  MAX_APPROVALS_AN_ACCOUNT,
  MAX_PENDING_APPROVALS,
  MAX_RECORDED_DENIALS,
} from "./limits.ts";
import type { Reason, Verdict } from "./reasons.ts";
import { spentInWindow } from "./tally.ts";
import { countIn, sumIn, WINDOWS } from "./windows.ts";

/** For a request that the rulebook asks about: uses the approval that it brings, or asks for one. */
export function seekApproval(book: Book, ruled: Ruled, matter: Case, now: number): Enforcement {
  const { verdict, plea } = matter;
  const cannotWait = (message: string) =>
    turnAway(
      ruled,
      matter,
      "agent_policy_denied",
      [...verdict.reasons, { code: "cannot_wait", message }],
      now,
    );
  if (!plea)
    return cannotWait(
      "Nobody can wait for one here. Send it as a single call, or have the rulebook changed.",
    );
  if (plea.approvalId !== null) return present(ruled, matter, book.approvals.get(plea.approvalId), now);

  const all = [...book.approvals.values()];
  const own = all.filter((approval) => approval.line === ruled.agent.line && approval.expiresAt > now);
  const same = own.find((approval) => approval.status !== "used" && covers(approval, ruled, matter));
  if (same) return same.status === "denied" ? present(ruled, matter, same, now) : awaiting(matter, same);
  const surplus = all
    .filter(({ status, expiresAt }) => status === "used" || expiresAt <= now)
    .slice(0, all.length < MAX_APPROVALS_AN_ACCOUNT ? 0 : 1);
  const isFull = all.length - surplus.length >= MAX_APPROVALS_AN_ACCOUNT;
  if (isFull || own.filter(({ status }) => status === "pending").length >= MAX_PENDING_APPROVALS) {
    const message = `An agent can wait for ${MAX_PENDING_APPROVALS} approvals at once, and an account for ${MAX_APPROVALS_AN_ACCOUNT}. Wait for those first.`;
    return cannotWait(message);
  }
  const approval = newApproval(ruled, verdict, plea, now);
  const ruling = rulingOf(ruled, matter, verdict, approval.id);
  return awaiting(
    matter,
    approval,
    ...surplus.map(({ id }): Change => ({ type: "approval_forgotten", approvalId: id })),
    { type: "agent_ruled", ruling, isBreach: false },
    { type: "approval_requested", approval },
  );
}

function present(ruled: Ruled, matter: Case, approval: Approval | undefined, now: number): Enforcement {
  const refuse = (message: string) =>
    turnAway(ruled, matter, "agent_approval_invalid", [{ code: "approval_invalid", message }], now);
  const again = "Send the request without it, to ask for a new one.";
  if (!approval || approval.keyHash !== ruled.keyHash)
    return refuse(`This key has no such approval. ${again}`);
  if (!covers(approval, ruled, matter))
    return refuse(`This approval is for another request, or for a cheaper model or price. ${again}`);
  const status = statusOf(approval, now);
  if (status === "pending") return awaiting(matter, approval);
  if (status === "used" || status === "expired")
    return refuse(`This approval has ${status === "used" ? "been used" : "expired"}. ${again}`);
  if (status === "denied") {
    const reason = { code: "approval_denied", message: "An approver has denied this request." } as const;
    return turnAway(ruled, matter, "agent_approval_denied", [reason], now, approval.id);
  }
  return {
    kind: "allowed",
    ruling: rulingOf(ruled, matter, { ...matter.verdict, decision: "allow" }, approval.id),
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
  matter: Case,
  type: Problem["type"],
  reasons: Reason[],
  now: number,
  approvalId?: string,
): Enforcement {
  const isFlood = countIn(ruled.tally.setbacks, WINDOWS.tenMinutes, now) >= MAX_RECORDED_DENIALS;
  const ruling = rulingOf(ruled, matter, { decision: "deny", reasons }, approvalId);
  const changes: Change[] = isFlood ? [] : [{ type: "agent_ruled", ruling, isBreach: false }];
  return {
    kind: "refused",
    decision: "deny",
    problem: problemOf(type, reasons, undefined, approvalId),
    changes,
  };
}

function newApproval(ruled: Ruled, { reasons }: Verdict, plea: Plea, now: number): Approval {
  const { agent, keyHash } = ruled;
  return {
    id: plea.newId,
    line: agent.line,
    keyHash,
    teamId: agent.teamId,
    intent: recorded(plea.widest, true),
    digest: plea.digest,
    reasons: reasons.map(({ code }) => code),
    status: "pending",
    requestedAt: now,
    expiresAt: now + APPROVAL_MS,
    isReminded: false,
    decidedAt: null,
    decidedBy: null,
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
