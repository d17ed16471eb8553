import { OPERATOR } from "../../core/account/journal.ts";
import { issueKey } from "../../services/keys/manage.ts";
import { AccountParam } from "../accounts/shapes.ts";
import { route } from "../route.ts";
import { KEY_SETTINGS, NewKey, NewKeyFields, presentKey, toOrder } from "./shapes.ts";

export const grantKey = route({
  method: "post",
  path: "/admin/accounts/{id}/keys",
  summary: "Create a key for an account, such as one that has lost its management key",
  access: "operator",
  params: AccountParam,
  reads: { body: KEY_SETTINGS },
  body: NewKeyFields,
  reply: NewKey,
  status: 201,
  async handle({ ctx, params, body }) {
    const { key, state } = await issueKey(ctx, params.id, toOrder(body), OPERATOR);
    return { data: presentKey(state, params.id), key };
  },
});
