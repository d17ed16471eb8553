import { asActor, beyondGrant } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import { type Actor, type Change, type Decision, decided, refused } from "../account/journal.ts";
import { reachesTeam } from "../keys/grants.ts";
import { allows } from "../keys/permissions.ts";
import { type KeySettings, lineOf, personOf, signedInAs } from "../keys/settings.ts";
import { parseUsd, usdNumber } from "../money/pico.ts";
import { newestFirst, type Page } from "../paging.ts";
import { type Agent, isLeashed } from "./agent.ts";
import { type Approval, type ApprovalStatus, statusOf } from "./approval.ts";
import { amountOf } from "./intent.ts";
import { asPrincipalOf } from "./reach.ts";
import { type Rulebook, rulesOf } from "./rulebook.ts";

const NO_SUCH_APPROVAL = refused(
  "not_found",
  "This key can see no approval with that id. One is kept for an hour after it expires.",
);

export interface ShownApproval extends Approval {
  /** The agent's key, which for a session is not the one that asked. */
  agentHash: string;
  agentName: string;
  /** Whether the reader is one of its approvers. */
  canDecide: boolean;
  /** The hash of the rulebook that approve-and-allow would change, if it would work for the reader. */
  allowableUnder: string | null;
}

function isSeen({ line, keyHash, teamId }: Approval, reader: KeySettings | null): boolean {
  if (reader?.parent) return reader.hash === keyHash;
  return !reader || lineOf(reader) === line || (allows(reader, "read_team") && reachesTeam(reader, teamId));
}

function whyNotDecide(book: Book, agent: Agent, actor: Actor, decider: KeySettings | null, now: number) {
  if (!decider) return null;
  // This covers a request of its own, since only a key with a rulebook can have one.
  if (lineOf(decider) === agent.line || isLeashed(book.agents.get(lineOf(decider)), now))
    return "An agent cannot decide an approval, its own or another's.";
  if (agent.approvers) {
    const id = signedInAs(decider) ?? lineOf(decider);
    return agent.approvers.includes(id)
      ? null
      : "This agent has chosen approvers, and this is not one of them.";
  }
  return isPrincipal(book, agent, actor, now)
    ? null
    : "Only those who can change this agent's rules can approve for it.";
}

function isPrincipal(book: Book, { keyHash: hash }: Agent, actor: Actor, now: number): boolean {
  return asPrincipalOf(book, { hash, actor }, now, () => decided(null)).kind === "decided";
}

/** The rulebook under which the same amount would not ask again, or why there is none. */
function loosened({ rules, playbookId }: Agent, { reasons, intent }: Approval): Rulebook | string {
  if (!rules || playbookId)
    return "This agent follows a playbook, or has no rulebook. Approve it once instead.";
  if (reasons.some((code) => code !== "above_approval_amount"))
    return "This request needs an approval for more than its amount. Approve it once instead.";
  const usd = usdNumber(amountOf(intent));
  if (parseUsd(String(usd)) !== amountOf(intent)) return "This amount has too many digits for a rulebook.";
  const { rulebook } = rules;
  const raised = (above: number | undefined) => (above === undefined ? undefined : Math.max(above, usd));
  return intent.kind === "call"
    ? { ...rulebook, approval: { above_usd: raised(rulebook.approval?.above_usd) } }
    : {
        ...rulebook,
        actions: { ...rulebook.actions, ask_above_usd: raised(rulebook.actions?.ask_above_usd) },
      };
}

function show(book: Book, approval: Approval, actor: Actor, reader: KeySettings | null, now: number) {
  const agent = book.agents.get(approval.line);
  if (!agent || !isSeen(approval, reader)) return null;
  const canDecide = whyNotDecide(book, agent, actor, reader, now) === null;
  const canAllow =
    canDecide && isPrincipal(book, agent, actor, now) && typeof loosened(agent, approval) !== "string";
  const agentName = book.keys.get(agent.keyHash)?.settings.name ?? "";
  const allowableUnder = canAllow ? (agent.rules?.sha256 ?? null) : null;
  return { ...approval, agentHash: agent.keyHash, agentName, canDecide, allowableUnder };
}

export function listApprovals(
  book: Book,
  query: Page & { status?: ApprovalStatus },
  actor: Actor,
  now: number,
) {
  return asActor(book, actor, "read_own", now, (reader) => {
    const seen = [...book.approvals.values()]
      .filter((approval) => isSeen(approval, reader) && book.agents.has(approval.line))
      .filter((approval) => query.status === undefined || statusOf(approval, now) === query.status);
    const { items, nextCursor } = newestFirst(seen, ({ requestedAt, id }) => `${requestedAt}-${id}`, query);
    return decided({
      approvals: items.flatMap((one) => show(book, one, actor, reader, now) ?? []),
      nextCursor,
    });
  });
}

export function readApproval(book: Book, id: string, actor: Actor, now: number): Decision<ShownApproval> {
  return asActor(book, actor, "read_own", now, (reader) => {
    const approval = book.approvals.get(id);
    const shown = approval && show(book, approval, actor, reader, now);
    return shown ? decided(shown) : NO_SUCH_APPROVAL;
  });
}

export interface Answer {
  id: string;
  status: "approved" | "denied";
  /** To approve and allow: the hash of the rulebook that the approver was shown. */
  allowUnder?: string;
}

/** The first answer stands. To give it again changes nothing. */
export function decideApproval(
  book: Book,
  answer: Answer,
  actor: Actor,
  now: number,
): Decision<ShownApproval> {
  return asActor(book, actor, "read_team", now, (decider) => {
    const was = book.approvals.get(answer.id);
    const agent = was && book.agents.get(was.line);
    const shown = was && show(book, was, actor, decider, now);
    if (!was || !agent || !shown) return NO_SUCH_APPROVAL;
    const reason = whyNotDecide(book, agent, actor, decider, now);
    if (reason) return beyondGrant(reason);

    const decidedBy = personOf(decider) ?? actor;
    const status = statusOf(was, now);
    // One that was approved and allowed has left another rulebook.
    const isRepeat = was.decidedBy === decidedBy && answer.allowUnder !== (agent.rules?.sha256 ?? null);
    if (status === answer.status && isRepeat) return decided(shown);
    if (status !== "pending")
      return refused(
        "conflict",
        `This approval ${status === "expired" ? "has expired" : `was already ${status}`}.`,
      );
    const approval = { ...was, status: answer.status, decidedAt: now, decidedBy };
    const change: Change = { type: "approval_decided", approval, actor };
    const value = { ...shown, ...approval };
    if (answer.allowUnder === undefined) return decided(value, change);

    return asPrincipalOf(book, { hash: agent.keyHash, actor }, now, () => {
      const rulebook = loosened(agent, was);
      if (typeof rulebook === "string") return refused("conflict", rulebook);
      if (agent.rules?.sha256 !== answer.allowUnder)
        return refused("conflict", "The rulebook has changed since it was read. Read it again.");
      const allowing = { ...agent, rules: rulesOf(rulebook) };
      return decided(value, change, {
        type: "agent_rules_saved",
        agent: allowing,
        source: "approve_and_allow",
        actor,
      });
    });
  });
}
