import type { Book } from "../account/book.ts";
import type { Change } from "../account/journal.ts";
import { type Agent, stopOf } from "./agent.ts";
import type { AgentChange, Ruling } from "./changes.ts";
import {
  NO_SPENDING,
  newTally,
  type Tally,
  tallyAction,
  tallyCall,
  tallyDenial,
  tallyOutcome,
  tallyResumption,
  tallySetback,
  tallyStop,
} from "./tally.ts";

export function isAboutAgents(change: Change): change is AgentChange {
  return /^(agent|action|approval|playbook)_/.test(change.type);
}

/** The part of `apply` for agents. An agent has a tally for as long as it has a rulebook. */
export function applyToAgents(book: Book, change: AgentChange, at: number): unknown {
  switch (change.type) {
    case "agent_rules_saved": {
      const { agent, spending = NO_SPENDING } = change;
      if (!book.tallies.has(agent.line)) book.tallies.set(agent.line, newTally(spending, at));
      return putAgent(book, agent);
    }
    case "agent_rules_removed":
      book.tallies.delete(change.agent.line);
      return putAgent(book, change.agent);
    case "agent_edited":
      return putAgent(book, change.agent);
    case "agent_stopped":
      editTally(book, change.agent.line, (tally) => tallyStop(tally, change.agent.rules?.rulebook ?? {}, at));
      return putAgent(book, change.agent);
    case "agent_resumed":
      editTally(book, change.agent.line, (tally) => tallyResumption(tally, at));
      return putAgent(book, change.agent);
    case "agent_deleted":
      if (stopOf(change.agent, at)) haltCalls(book, change.agent);
      book.tallies.delete(change.agent.line);
      return book.agents.delete(change.agent.line);
    case "agent_fell_quiet":
      return editTally(book, change.line, (tally) => ({ ...tally, isQuiet: true }));
    case "agent_ruled":
      return applyRuling(book, change.ruling, at, change.isBreach);
    case "action_reported":
      return editTally(book, change.line, (tally) => tallyOutcome(tally, change.decisionId, change.outcome));
    case "approval_forgotten":
      return book.approvals.delete(change.approvalId);
    case "playbook_saved":
      return book.playbooks.set(change.playbook.id, change.playbook);
    case "playbook_deleted":
      return book.playbooks.delete(change.playbook.id);
    default:
      return book.approvals.set(change.approval.id, change.approval);
  }
}

export function applyRuling(book: Book, ruling: Ruling, at: number, isBreach = false): void {
  const { id, line, keyHash, intent, decision } = ruling;
  editTally(book, line, (tally) => {
    if (isBreach) return tallyDenial(tally, book.agents.get(line)?.rules?.rulebook ?? {}, at);
    if (decision !== "allow") return tallySetback(tally, at);
    return intent.kind === "call"
      ? tallyCall(tally, intent.models[0] ?? "", at)
      : tallyAction(tally, { id, keyHash, at, amountPico: intent.amountPico });
  });
}

export function editTally(book: Book, line: string, edit: (tally: Tally) => Tally): void {
  const tally = book.tallies.get(line);
  if (tally) book.tallies.set(line, edit(tally));
}

function haltCalls(book: Book, { keyHash }: Agent): void {
  for (const hold of book.holds.values())
    if ((hold.successor ?? hold.keyHash) === keyHash) book.holds.set(hold.id, { ...hold, isHalted: true });
}

function putAgent(book: Book, agent: Agent): void {
  book.agents.set(agent.line, agent);
}
