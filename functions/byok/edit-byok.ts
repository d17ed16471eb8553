import { editOwnKey } from "../../services/byok/own-keys.ts";
import { route } from "../route.ts";
import { OneOwnKey, OWN_KEY_SETTINGS, OwnKeyFields, OwnKeyId, presentOwnKey, toOptions } from "./shapes.ts";

export const editByok = route({
  method: "patch",
  path: "/api/v1/byok/{id}",
  summary: "Edit, replace or disable one of your provider keys",
  access: "manage_account",
  params: OwnKeyId,
  reads: { body: OWN_KEY_SETTINGS },
  body: OwnKeyFields,
  reply: OneOwnKey,
  async handle({ ctx, caller, params, body }) {
    const row = await editOwnKey(ctx, caller, { id: params.id, secret: body.key }, toOptions(body));
    return { data: await presentOwnKey(ctx, row) };
  },
});
