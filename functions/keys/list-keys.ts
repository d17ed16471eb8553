import * as z from "zod";
import { decideAt } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";
import { TeamId } from "../teams/shapes.ts";
import { Key, presentKey } from "./shapes.ts";

export const listKeys = route({
  method: "get",
  path: "/api/v1/keys",
  summary: "List the keys of the account, or of the caller's team",
  access: "read_team",
  query: Paging.extend({
    include_disabled: z.stringbool().default(false),
    team_id: TeamId.optional(),
    offset: z.coerce.number().int().nonnegative().default(0),
  }),
  reply: pageOf(Key),
  async handle({ ctx, caller, query: { include_disabled, team_id, ...paging } }) {
    const query = { ...paging, includeDisabled: include_disabled, teamId: team_id };
    const { keys, nextCursor } = await decideAt(ctx, caller.accountId, "listKeys", query, caller.keyHash);
    return { data: keys.map((key) => presentKey(key, caller.accountId)), next_cursor: nextCursor };
  },
});
