import * as z from "zod";
import { MAX_INVITE_MS } from "../../core/teams/team.ts";
import { HOUR_MS } from "../../core/time.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { makeInvite } from "../../services/teams/invites.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";
import { PersonFields } from "./members.ts";
import { errandOf, InTeamParam, Invite, presentInvite, TeamParam } from "./shapes.ts";

export const createInvite = route({
  method: "post",
  path: "/api/v1/teams/{team}/invites",
  summary: "Make an invite, which one person can use once",
  access: "manage_team",
  params: TeamParam,
  reads: {
    body: {
      class: "setting",
      use: "Sets the name and the role of whoever joins.",
      kept: "All of it, in team_invites and Account.invites.",
    },
  },
  body: PersonFields.extend({
    expires_in_hours: z
      .int()
      .min(1)
      .max(MAX_INVITE_MS / HOUR_MS)
      .default(72),
  }),
  reply: z.object({
    data: Invite,
    code: z.string().describe("The secret. It is shown only here."),
    url: z.string().describe("The console's page for joining, with the code in its fragment."),
  }),
  status: 201,
  async handle({ ctx, caller, params, origin, body: { name, role, expires_in_hours } }) {
    const terms = { name, role, lifetimeMs: expires_in_hours * HOUR_MS };
    const { code, invite } = await makeInvite(ctx, caller, params.team, terms);
    // Browsers allow no passkey on an IP address.
    const site = origin().replace("//127.0.0.1", "//localhost");
    return { data: presentInvite(invite), code, url: `${site}/console#invite=${code}` };
  },
});

export const listInvites = route({
  method: "get",
  path: "/api/v1/teams/{team}/invites",
  summary: "List a team's open invites",
  access: "manage_team",
  params: TeamParam,
  reply: pageOf(Invite),
  handle: async ({ ctx, caller, params }) =>
    whole(
      (await decideAt(ctx, caller.accountId, "listInvites", errandOf(caller, params))).map(presentInvite),
    ),
});

export const withdrawInvite = route({
  method: "delete",
  path: "/api/v1/teams/{team}/invites/{id}",
  summary: "Withdraw an invite",
  access: "manage_team",
  params: InTeamParam,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await decideAt(ctx, caller.accountId, "withdrawInvite", errandOf(caller, params), params.id);
    return { deleted: true as const };
  },
});
