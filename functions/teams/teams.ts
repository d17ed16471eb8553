import * as z from "zod";
import { PERIODS } from "../../core/account/spend.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { Usd } from "../../core/money/amounts.ts";
import type { TeamEdit } from "../../core/teams/team.ts";
import { storedLine } from "../../core/text.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { newTeamId } from "../../services/teams/ids.ts";
import { route } from "../route.ts";
import { Deleted, givenOnly, pageOf, whole } from "../shapes.ts";
import { errandOf, presentTeam, Team, TeamParam } from "./shapes.ts";

const TeamFields = z
  .strictObject({
    name: storedLine(100),
    budget_usd: Usd.nullable().describe("The most that the team's keys may be charged, together."),
    budget_reset: z
      .enum(PERIODS)
      .nullable()
      .describe("Default: monthly. Null for a budget that never starts again."),
  })
  .partial();

const TEAM_SETTINGS: Grant = {
  class: "setting",
  use: "Sets a team's name and budget.",
  kept: "All of it, in teams and Account.teams.",
};

const OneTeam = z.object({ data: Team });

function toEdit({ name, budget_usd, budget_reset }: z.output<typeof TeamFields>): TeamEdit {
  return givenOnly({ name, budgetPico: budget_usd, budgetReset: budget_reset });
}

export const createTeam = route({
  method: "post",
  path: "/api/v1/teams",
  summary: "Create a team",
  access: "manage_account",
  reads: { body: TEAM_SETTINGS },
  body: TeamFields.required({ name: true }),
  reply: OneTeam,
  status: 201,
  async handle({ ctx, caller, body }) {
    const team = {
      id: newTeamId(),
      name: body.name,
      budgetPico: null,
      budgetReset: "monthly",
      ...toEdit(body),
    } as const;
    return { data: presentTeam(await decideAt(ctx, caller.accountId, "createTeam", team, caller.keyHash)) };
  },
});

export const listTeams = route({
  method: "get",
  path: "/api/v1/teams",
  summary: "List the account's teams, or the caller's own",
  access: "read_team",
  reply: pageOf(Team),
  handle: async ({ ctx, caller }) =>
    whole((await decideAt(ctx, caller.accountId, "listTeams", caller.keyHash)).map(presentTeam)),
});

export const getTeam = route({
  method: "get",
  path: "/api/v1/teams/{team}",
  summary: "Read a team's budget and spending",
  access: "read_team",
  params: TeamParam,
  reply: OneTeam,
  handle: async ({ ctx, caller, params }) => ({
    data: presentTeam(await decideAt(ctx, caller.accountId, "readTeam", errandOf(caller, params))),
  }),
});

export const editTeam = route({
  method: "patch",
  path: "/api/v1/teams/{team}",
  summary: "Rename a team, or change its budget",
  access: "manage_team",
  params: TeamParam,
  reads: { body: TEAM_SETTINGS },
  body: TeamFields,
  reply: OneTeam,
  handle: async ({ ctx, caller, params, body }) => ({
    data: presentTeam(
      await decideAt(ctx, caller.accountId, "editTeam", errandOf(caller, params), toEdit(body)),
    ),
  }),
});

export const deleteTeam = route({
  method: "delete",
  path: "/api/v1/teams/{team}",
  summary: "Delete a team, with its keys, members and invites",
  access: "manage_account",
  params: TeamParam,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await decideAt(ctx, caller.accountId, "deleteTeam", errandOf(caller, params));
    return { deleted: true as const };
  },
});
