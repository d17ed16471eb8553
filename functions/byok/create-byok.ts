import * as z from "zod";
import { addOwnKey } from "../../services/byok/own-keys.ts";
import { route } from "../route.ts";
import { WorkspaceId } from "../shapes.ts";
import { OneOwnKey, OWN_KEY_SETTINGS, OwnKeyFields, presentOwnKey, toOptions } from "./shapes.ts";

export const createByok = route({
  method: "post",
  path: "/api/v1/byok",
  summary: "Add your own key for a provider",
  access: "manage_account",
  reads: { body: OWN_KEY_SETTINGS },
  body: OwnKeyFields.required({ key: true }).extend({
    provider: z.string().max(100).describe("The id or name of one of this gateway's providers."),
    workspace_id: WorkspaceId,
  }),
  reply: OneOwnKey,
  status: 201,
  async handle({ ctx, caller, body }) {
    const row = await addOwnKey(ctx, caller, { provider: body.provider, secret: body.key }, toOptions(body));
    return { data: await presentOwnKey(ctx, row) };
  },
});
