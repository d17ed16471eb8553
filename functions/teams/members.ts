import * as z from "zod";
import { MEMBER_ROLES } from "../../core/keys/permissions.ts";
import { storedLine } from "../../core/text.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";
import { errandOf, InTeamParam, Member, presentMember, TeamParam } from "./shapes.ts";

export const PersonFields = z.strictObject({
  name: storedLine(100).describe("What the team calls them. It need not be their real name."),
  role: z.enum(MEMBER_ROLES, {
    error: "must be owner, admin, dev or viewer. An agent is a key: POST /api/v1/keys",
  }),
});

export const listMembers = route({
  method: "get",
  path: "/api/v1/teams/{team}/members",
  summary: "List a team's members",
  access: "read_team",
  params: TeamParam,
  reply: pageOf(Member),
  handle: async ({ ctx, caller, params }) =>
    whole(
      (await decideAt(ctx, caller.accountId, "listMembers", errandOf(caller, params))).map(presentMember),
    ),
});

export const editMember = route({
  method: "patch",
  path: "/api/v1/teams/{team}/members/{id}",
  summary: "Change a member's name or role",
  access: "manage_team",
  params: InTeamParam,
  reads: {
    body: {
      class: "setting",
      use: "Sets a member's name and role.",
      kept: "All of it, in team_members and Account.members.",
    },
  },
  body: PersonFields.partial(),
  reply: z.object({ data: Member }),
  handle: async ({ ctx, caller, params, body }) => ({
    data: presentMember(
      await decideAt(ctx, caller.accountId, "editMember", errandOf(caller, params), params.id, body),
    ),
  }),
});

export const removeMember = route({
  method: "delete",
  path: "/api/v1/teams/{team}/members/{id}",
  summary: "Remove a member: sign them out, and disable the keys that they made",
  access: "manage_team",
  params: InTeamParam,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await decideAt(ctx, caller.accountId, "removeMember", errandOf(caller, params), params.id);
    return { deleted: true as const };
  },
});
