import type { Book, KeyState } from "../account/book.ts";
import {
  type Actor,
  type Change,
  type Decision,
  decided,
  type Refusal,
  refused,
} from "../account/journal.ts";
import { changedFields } from "../account/records.ts";
import { reachesTeam } from "../keys/grants.ts";
import { allows } from "../keys/permissions.ts";
import { lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import type { Agent } from "./agent.ts";
import type { RuleSource } from "./changes.ts";
import { MAX_AGENTS } from "./limits.ts";
import { asPrincipalOf, type Errand, isSameLine } from "./reach.ts";
import type { Rules } from "./rulebook.ts";
import { addSpending, type Spending } from "./tally.ts";

/** The account's journal at one point, and all that the key had spent by then. */
export interface Mark {
  line: string;
  seq: number;
  totalPico: Pico;
}

/** The last week of a key that has no rulebook, as the ledger had it at a mark. */
export interface Past extends Mark {
  spending: Spending;
}

/** Only a ruled key's spending is kept by window, so a first rulebook needs the ledger's help to count what is past. */
export type Saving = { kind: "saved" } | { kind: "past_wanted"; mark: Mark };

const FOLLOWS = refused(
  "conflict",
  "This key follows a playbook. Change that, or set its playbook_id to null first.",
);

function totalOf({ spend, byokSpend }: KeyState): Pico {
  return spend.totalPico + (byokSpend?.totalPico ?? 0n);
}

export function checkAgentRoom(book: Book): Refusal | null {
  return book.tallies.size < MAX_AGENTS
    ? null
    : refused("conflict", `An account can have ${MAX_AGENTS} keys with a rulebook. Remove one first.`);
}

/** `agent` has the new rules. */
export function putRules(
  book: Book,
  { agent, key, past }: { agent: Agent; key: KeyState; past: Past | null },
  { source, actor }: { source: RuleSource; actor: Actor },
  now: number,
): Decision<Saving> {
  const change: Change = { type: "agent_rules_saved", agent, source, actor };
  const was = book.agents.get(agent.line);
  if (was?.rules) {
    const isSame = was.rules.sha256 === agent.rules?.sha256 && was.playbookId === agent.playbookId;
    return decided({ kind: "saved" }, ...(isSame ? [] : [change]));
  }
  const full = checkAgentRoom(book);
  if (full) return full;
  const totalPico = totalOf(key);
  if (totalPico === 0n) return decided({ kind: "saved" }, change);
  if (!past) return decided({ kind: "past_wanted", mark: { line: agent.line, seq: book.seq, totalPico } });
  const sincePico = totalPico - past.totalPico;
  const spending = sincePico > 0n ? addSpending(past.spending, sincePico, now) : past.spending;
  return decided({ kind: "saved" }, { ...change, spending });
}

export function saveRulebook(
  book: Book,
  errand: Errand,
  { rules, source }: { rules: Rules; source: "save" | "restore" },
  past: Past | null,
  now: number,
): Decision<Saving> {
  return asPrincipalOf(book, errand, now, (agent, key) =>
    agent.playbookId
      ? FOLLOWS
      : putRules(book, { agent: { ...agent, rules }, key, past }, { source, actor: errand.actor }, now),
  );
}

/** A stop stays. */
export function removeRulebook(book: Book, errand: Errand, now: number): Decision<null> {
  return asPrincipalOf(book, errand, now, (was) => {
    const agent = { ...was, rules: null, playbookId: null };
    return was.rules
      ? decided(null, { type: "agent_rules_removed", agent, actor: errand.actor })
      : decided(null);
  });
}

type AgentEdit = Partial<Pick<Agent, "approvers" | "quietAfterHours">>;

const FIELDS = { approvers: "approvers", quietAfterHours: "quiet_after_hours" };

export function editAgent(book: Book, errand: Errand, given: AgentEdit, now: number): Decision<null> {
  return asPrincipalOf(book, errand, now, (was, key) => {
    if (!was.rules)
      return refused("conflict", "This key has no rulebook. Give it one first, which may be empty: {}.");
    const approvers = given.approvers?.map((id) => approverOf(book, key, id));
    const unfit = approvers?.indexOf(null) ?? -1;
    if (unfit >= 0) {
      const message = `approvers.${unfit}: must be a member of this key's team, or another key that can see this one.`;
      return refused("invalid_request", message, { param: "approvers" });
    }
    const edit = { ...given, ...(approvers && { approvers: [...new Set(approvers as string[])] }) };
    const edited = changedFields(was, edit).map((name) => FIELDS[name]);
    if (edited.length === 0) return decided(null);
    return decided(null, { type: "agent_edited", agent: { ...was, ...edit }, edited, actor: errand.actor });
  });
}

/** A member by id, and a key by its line, so that it stays an approver when it is rotated. */
function approverOf(book: Book, { settings: agentKey }: KeyState, id: string): string | null {
  const member = book.members.get(id);
  if (member) return member.teamId === agentKey.teamId ? id : null;
  const key = book.keys.get(id)?.settings;
  if (!key || key.browser || key.parent || isSameLine(key, agentKey)) return null;
  return allows(key, "read_team") && reachesTeam(key, agentKey.teamId) ? lineOf(key) : null;
}
