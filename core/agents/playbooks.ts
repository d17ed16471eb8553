import { asActor, beyondGrant } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import {
  type Actor,
  type Change,
  type Decision,
  decided,
  type Refusal,
  refused,
} from "../account/journal.ts";
import { checkGrant } from "../account/keys.ts";
import { reachesTeam } from "../keys/grants.ts";
import type { KeySettings } from "../keys/settings.ts";
import type { Agent, Playbook } from "./agent.ts";
import { MAX_PLAYBOOKS } from "./limits.ts";
import { asPrincipalOf, type Errand } from "./reach.ts";
import { type Past, putRules, type Saving } from "./rulebooks.ts";

const NO_SUCH_PLAYBOOK = refused(
  "not_found",
  "This key can see no playbook with that id. GET /api/v1/playbooks lists them.",
);

export interface ShownPlaybook extends Playbook {
  /** The hashes of the keys that follow it, of those that the reader can see. */
  followers: string[];
}

function followersOf(book: Book, id: string): Agent[] {
  return [...book.agents.values()].filter(({ playbookId }) => playbookId === id);
}

function shown(book: Book, playbook: Playbook, reader: KeySettings | null): ShownPlaybook {
  const seen = followersOf(book, playbook.id).filter(({ teamId }) => !reader || reachesTeam(reader, teamId));
  return { ...playbook, followers: seen.map(({ keyHash }) => keyHash) };
}

function isSeen({ teamId }: Playbook, reader: KeySettings | null): boolean {
  return !reader || teamId === null || reachesTeam(reader, teamId);
}

export function listPlaybooks(book: Book, actor: Actor, now: number): Decision<ShownPlaybook[]> {
  return asActor(book, actor, "read_team", now, (reader) => {
    const seen = [...book.playbooks.values()].filter((playbook) => isSeen(playbook, reader));
    return decided(seen.sort((a, b) => a.createdAt - b.createdAt).map((one) => shown(book, one, reader)));
  });
}

export function readPlaybook(book: Book, id: string, actor: Actor, now: number): Decision<ShownPlaybook> {
  return asActor(book, actor, "read_team", now, (reader) => {
    const playbook = book.playbooks.get(id);
    return playbook && isSeen(playbook, reader) ? decided(shown(book, playbook, reader)) : NO_SUCH_PLAYBOOK;
  });
}

function checkName(
  book: Book,
  { id, name, teamId }: Pick<Playbook, "id" | "name" | "teamId">,
): Refusal | null {
  const isTaken = [...book.playbooks.values()].some(
    (other) => other.id !== id && other.teamId === teamId && other.name.toLowerCase() === name.toLowerCase(),
  );
  return isTaken
    ? refused("conflict", "name: another playbook has it. Choose another.", { param: "name" })
    : null;
}

type NewPlaybook = Pick<Playbook, "id" | "name" | "rules"> & { teamId?: string | null };

export function createPlaybook(
  book: Book,
  given: NewPlaybook,
  actor: Actor,
  now: number,
): Decision<ShownPlaybook> {
  return asActor(book, actor, "manage_team", now, (manager) => {
    const done = book.playbooks.get(given.id);
    if (done) return decided(shown(book, done, manager));
    const teamId = given.teamId ?? manager?.teamId ?? null;
    if (teamId !== null && !(book.teams.has(teamId) && (!manager || reachesTeam(manager, teamId))))
      return refused("not_found", "team_id: this key can see no such team.", { param: "team_id" });
    if (book.playbooks.size >= MAX_PLAYBOOKS)
      return refused("conflict", `An account can have ${MAX_PLAYBOOKS} playbooks. Delete one first.`);
    const playbook = { ...given, teamId, version: 1, createdAt: now, updatedAt: now };
    const change: Change = { type: "playbook_saved", playbook, hasNewRules: true, actor };
    return checkName(book, playbook) ?? decided({ ...playbook, followers: [] }, change);
  });
}

/** Changing a playbook is changing each follower's rules, so it takes the same authority. */
function asEditorOf<Value>(
  book: Book,
  { id, actor }: { id: string; actor: Actor },
  now: number,
  rule: (playbook: Playbook, followers: Agent[], manager: KeySettings | null) => Decision<Value>,
): Decision<Value> {
  return asActor(book, actor, "manage_team", now, (manager) => {
    const playbook = book.playbooks.get(id);
    if (!playbook || !isSeen(playbook, manager)) return NO_SUCH_PLAYBOOK;
    if (manager && !reachesTeam(manager, playbook.teamId))
      return beyondGrant("This playbook is the whole account's. Only the account's own key can change it.");
    const followers = followersOf(book, id);
    const keys = followers.flatMap(({ keyHash }) => book.keys.get(keyHash) ?? []);
    const overreach = keys.map(({ settings }) => checkGrant(manager, settings)).find(Boolean);
    return overreach ?? rule(playbook, followers, manager);
  });
}

export type PlaybookEdit = Partial<Pick<Playbook, "name" | "rules">>;

export function editPlaybook(book: Book, id: string, edit: PlaybookEdit, actor: Actor, now: number) {
  return asEditorOf<ShownPlaybook>(book, { id, actor }, now, (was, followers, manager) => {
    const { name, rules } = { ...was, ...edit };
    const hasNewRules = rules.sha256 !== was.rules.sha256;
    if (!hasNewRules && name === was.name) return decided(shown(book, was, manager));
    const playbook = { ...was, name, rules, version: was.version + (hasNewRules ? 1 : 0), updatedAt: now };
    const copies = (hasNewRules ? followers : []).map(
      (agent): Change => ({
        type: "agent_rules_saved",
        agent: { ...agent, rules },
        source: "playbook",
        actor,
      }),
    );
    const change: Change = { type: "playbook_saved", playbook, hasNewRules, actor };
    return checkName(book, playbook) ?? decided(shown(book, playbook, manager), change, ...copies);
  });
}

const unfollowed = (agent: Agent, actor: Actor): Change => ({
  type: "agent_edited",
  agent: { ...agent, playbookId: null },
  edited: ["playbook_id"],
  actor,
});

/** With `detach`, its followers keep its rules as their own. */
export function deletePlaybook(book: Book, id: string, detach: boolean, actor: Actor, now: number) {
  return asEditorOf<null>(book, { id, actor }, now, (playbook, followers) => {
    if (followers.length > 0 && !detach)
      return refused(
        "conflict",
        "Keys follow this playbook. With ?detach=true they keep its rules as their own.",
      );
    const changes = followers.map((agent) => unfollowed(agent, actor));
    return decided(null, ...changes, { type: "playbook_deleted", playbook, actor });
  });
}

/** A key that stops following keeps the rules as its own. */
export function followPlaybook(
  book: Book,
  errand: Errand,
  id: string | null,
  past: Past | null,
  now: number,
) {
  const { actor } = errand;
  return asPrincipalOf<Saving>(book, errand, now, (was, key) => {
    if (id === null) return decided({ kind: "saved" }, ...(was.playbookId ? [unfollowed(was, actor)] : []));
    const playbook = book.playbooks.get(id);
    if (!playbook || (playbook.teamId !== null && playbook.teamId !== was.teamId))
      return refused("not_found", "playbook_id: this key's team has no such playbook.", {
        param: "playbook_id",
      });
    const agent = { ...was, rules: playbook.rules, playbookId: id };
    return putRules(book, { agent, key, past }, { source: "playbook", actor }, now);
  });
}
