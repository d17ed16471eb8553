import { readRecordOf, speakFor } from "../agent-record/reach.ts";
import { decideApproval, listApprovals, readApproval } from "../agents/approvals.ts";
import { duplicateAgent } from "../agents/duplicate.ts";
import { guardAction, reportOutcome } from "../agents/guard.ts";
import {
  createPlaybook,
  deletePlaybook,
  editPlaybook,
  followPlaybook,
  listPlaybooks,
  readPlaybook,
} from "../agents/playbooks.ts";
import { editAgent, removeRulebook, saveRulebook } from "../agents/rulebooks.ts";
import { closeSession, listSessions, openSession, readSession } from "../agents/sessions.ts";
import { resumeAgent, resumeAll, stopAgent, stopAll } from "../agents/stops.ts";
import { dryRun, listAgents, readAgent } from "../agents/view.ts";
import { personOf } from "../keys/settings.ts";
import { createInvite, findInvite, join, listInvites, withdrawInvite } from "../teams/invites.ts";
import { editMember, listMembers, removeMember } from "../teams/members.ts";
import { findPasskey, listSignIns, signIn, signOut } from "../teams/sign-ins.ts";
import { createTeam, deleteTeam, editTeam, listTeams, readTeam } from "../teams/teams.ts";
import { linkStanding, readBalance } from "../telegram/standing.ts";
import { checkOwnsTeam, signInWallet, signOutWallet } from "../wallets/sign-ins.ts";
import { noteAlertVersion } from "./alert-versions.ts";
import type { Book } from "./book.ts";
import { capsAtRest } from "./caps.ts";
import type { Change, Decision } from "./journal.ts";
import { createKey, deleteKey, editKey, listKeys, reachKey, readKey } from "./keys.ts";
import { holdPayment } from "./postings.ts";
import { listProjects, readProject, setProjectBudget } from "./projects.ts";
import { checkRotation, rotateKey } from "./rotation.ts";

/** The rules that the Worker can have an account run, by name. Each takes the book first and the time last. */
export const RULES = {
  ...{ createKey, editKey, deleteKey, readKey, reachKey, listKeys, checkRotation, rotateKey, capsAtRest },
  ...{ createTeam, editTeam, deleteTeam, readTeam, listTeams },
  ...{ listMembers, editMember, removeMember },
  ...{ createInvite, listInvites, withdrawInvite, findInvite, join },
  ...{ findPasskey, signIn, listSignIns, signOut },
  ...{ setProjectBudget, readProject, listProjects },
  ...{ listAgents, readAgent, editAgent, duplicateAgent, saveRulebook, removeRulebook, dryRun },
  ...{ listPlaybooks, readPlaybook, createPlaybook, editPlaybook, deletePlaybook, followPlaybook },
  ...{ stopAgent, resumeAgent, stopAll, resumeAll },
  ...{ listApprovals, readApproval, decideApproval, guardAction, reportOutcome },
  ...{ openSession, listSessions, readSession, closeSession },
  ...{ readRecordOf, speakFor },
  ...{ linkStanding, readBalance },
  ...{ signInWallet, signOutWallet, checkOwnsTeam, holdPayment },
  noteAlertVersion,
};

export type RuleName = keyof typeof RULES;

export type ArgsOf<Name extends RuleName> =
  Parameters<(typeof RULES)[Name]> extends [Book, ...infer Args, now: number] ? Args : never;

export type ValueOf<Name extends RuleName> = Extract<
  ReturnType<(typeof RULES)[Name]>,
  { kind: "decided" }
>["value"];

export function runRule(book: Book, name: RuleName, args: unknown[], now: number): Decision<unknown> {
  const rule = RULES[name] as (book: Book, ...rest: unknown[]) => Decision<unknown>;
  const decision = rule(book, ...args, now);
  return decision.kind === "refused"
    ? decision
    : { ...decision, changes: decision.changes.map((change) => byPerson(book, change)) };
}

/** A sign-in's key is gone in hours, so the record names its member or its wallet. */
function byPerson(book: Book, change: Change): Change {
  if (!("actor" in change)) return change;
  const person = personOf(book.keys.get(change.actor)?.settings);
  return person ? { ...change, actor: person } : change;
}
