import { createInvite, listInvites, withdrawInvite } from "./invites.ts";
import { editMember, listMembers, removeMember } from "./members.ts";
import { passkeyRoutes } from "./passkeys.ts";
import { listSignIns, signOut } from "./sign-ins.ts";
import { createTeam, deleteTeam, editTeam, getTeam, listTeams } from "./teams.ts";

export const teamRoutes = [
  ...[createTeam, listTeams, getTeam, editTeam, deleteTeam],
  ...[createInvite, listInvites, withdrawInvite],
  ...[listMembers, editMember, removeMember],
  ...passkeyRoutes,
  ...[listSignIns, signOut],
];
