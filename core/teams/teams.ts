import { asActor, beyondGrant } from "../account/access.ts";
import type { Book, TeamState } from "../account/book.ts";
import { type Actor, type Change, type Decision, decided, refused } from "../account/journal.ts";
import { agentsDeletedWith, deletionsOf, keysWhere } from "../account/keys.ts";
import { changedFields } from "../account/records.ts";
import { NO_SPEND } from "../account/spend.ts";
import { reachesTeam } from "../keys/grants.ts";
import type { Permission } from "../keys/permissions.ts";
import type { KeySettings } from "../keys/settings.ts";
import { MAX_TEAMS, type Team, type TeamEdit } from "./team.ts";

const NO_SUCH_TEAM = refused(
  "not_found",
  "This key can see no team with that id. GET /api/v1/teams lists them.",
);

/** Who is asking, and of which team. */
export interface Errand {
  teamId: string;
  actor: Actor;
}

/** Runs a rule on a team that the actor has a permission in. Another team is not found. */
export function inTeam<Value>(
  book: Book,
  { teamId, actor }: Errand,
  permission: Permission,
  now: number,
  rule: (team: TeamState, manager: KeySettings | null) => Decision<Value>,
): Decision<Value> {
  return asActor(book, actor, permission, now, (manager) => {
    const team = book.teams.get(teamId);
    return team && (!manager || reachesTeam(manager, teamId)) ? rule(team, manager) : NO_SUCH_TEAM;
  });
}

export function createTeam(
  book: Book,
  fields: Omit<Team, "createdAt">,
  actor: Actor,
  now: number,
): Decision<TeamState> {
  const existing = book.teams.get(fields.id);
  if (existing) return decided(existing);
  return asActor(book, actor, "manage_account", now, () => {
    if (book.teams.size >= MAX_TEAMS)
      return refused("conflict", `An account can have ${MAX_TEAMS} teams. Delete one first.`);
    const team = { ...fields, createdAt: now };
    return decided({ settings: team, heldPico: 0n, spend: NO_SPEND }, { type: "team_saved", team, actor });
  });
}

export function listTeams(book: Book, actor: Actor, now: number): Decision<TeamState[]> {
  return asActor(book, actor, "read_team", now, (reader) => {
    const teams = [...book.teams.values()].filter(
      ({ settings }) => !reader || reachesTeam(reader, settings.id),
    );
    return decided(teams.sort((a, b) => a.settings.createdAt - b.settings.createdAt));
  });
}

export function readTeam(book: Book, errand: Errand, now: number): Decision<TeamState> {
  return inTeam(book, errand, "read_team", now, (team) => decided(team));
}

export function editTeam(book: Book, errand: Errand, edit: TeamEdit, now: number): Decision<TeamState> {
  return inTeam(book, errand, "manage_team", now, (state, manager) => {
    const edited = changedFields(state.settings, edit);
    if (edited.length === 0) return decided(state);
    const team = { ...state.settings, ...edit };
    if (manager?.role === "admin") return beyondGrant("Only a team's owner can change the team itself.");
    if (manager?.role && isLooser(team, state.settings))
      return beyondGrant(
        "A team's owner can only lower its budget. The account's own key can raise or reset it.",
      );
    return decided({ ...state, settings: team }, { type: "team_saved", team, edited, actor: errand.actor });
  });
}

function isLooser(team: Team, was: Team): boolean {
  if (was.budgetPico === null) return false;
  return team.budgetPico === null || team.budgetPico > was.budgetPico || team.budgetReset !== was.budgetReset;
}

/** Its keys, agents, playbooks, members and invites go with it. */
export function deleteTeam(book: Book, errand: Errand, now: number): Decision<null> {
  const { actor } = errand;
  const isItsOwn = ({ teamId }: { teamId: string | null }) => teamId === errand.teamId;
  return inTeam(book, errand, "manage_account", now, ({ settings: team }) => {
    const [members, invites] = [[...book.members.values()], [...book.invites.values()]];
    const keys = keysWhere(book, (key) => isItsOwn(key) && key.parent === null);
    const playbooks = [...book.playbooks.values()].filter(isItsOwn);
    const changes: Change[] = [
      ...deletionsOf(keys, actor),
      ...agentsDeletedWith(book, keys),
      ...playbooks.map((playbook): Change => ({ type: "playbook_deleted", playbook, actor })),
      ...members.filter(isItsOwn).map((member): Change => ({ type: "member_removed", member, actor })),
      ...invites.filter(isItsOwn).map((invite): Change => ({ type: "invite_withdrawn", invite, actor })),
      { type: "team_deleted", team, actor },
    ];
    return { kind: "decided", value: null, changes };
  });
}
