import { issueKey } from "../../services/keys/manage.ts";
import { route } from "../route.ts";
import { KEY_SETTINGS, NewKey, NewKeyFields, presentKey, toOrder } from "./shapes.ts";

export const createKey = route({
  method: "post",
  path: "/api/v1/keys",
  summary: "Create a key",
  access: "manage_keys",
  reads: { body: KEY_SETTINGS },
  body: NewKeyFields,
  reply: NewKey,
  status: 201,
  async handle({ ctx, caller, body }) {
    const { key, state } = await issueKey(ctx, caller.accountId, toOrder(body), caller.keyHash);
    return { data: presentKey(state, caller.accountId), key };
  },
});
