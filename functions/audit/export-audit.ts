import * as z from "zod";
import { AuditPage } from "../../core/audit/chain.ts";
import { OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { exportAudit } from "../../services/audit/export.ts";
import { AccountParam } from "../accounts/shapes.ts";
import { route } from "../route.ts";
import { TeamParam } from "../teams/shapes.ts";

export const AuditPaging = z.object({
  cursor: z
    .string()
    .regex(/^\d{0,15}$/, "must be a next_cursor from an earlier page")
    .default("")
    .transform(Number),
  limit: z.coerce.number().int().min(1).max(10_000).default(1000),
});

export const accountAudit = route({
  method: "get",
  path: "/api/v1/audit",
  summary: "Export the account's audit chain, oldest first",
  access: "read_account",
  query: AuditPaging,
  reply: AuditPage,
  handle: ({ ctx, caller, query }) =>
    exportAudit(ctx, { chain: caller.accountId }, query.cursor, query.limit),
});

export const teamAudit = route({
  method: "get",
  path: "/api/v1/teams/{team}/audit",
  summary: "Export a team's audit chain, oldest first",
  access: "read_team",
  params: TeamParam,
  query: AuditPaging,
  reply: AuditPage,
  async handle({ ctx, caller: { accountId, keyHash: actor }, params, query }) {
    await decideAt(ctx, accountId, "readTeam", { teamId: params.team, actor });
    return exportAudit(ctx, { chain: params.team, accountId }, query.cursor, query.limit);
  },
});

export const operatorAudit = route({
  method: "get",
  path: "/admin/audit",
  summary: "Export the operator's audit chain, or an account's",
  access: "operator",
  query: AuditPaging.extend({ account_id: AccountParam.shape.id.optional() }),
  reply: AuditPage,
  handle: ({ ctx, query }) =>
    exportAudit(ctx, { chain: query.account_id ?? OPERATOR_CHAIN }, query.cursor, query.limit),
});
