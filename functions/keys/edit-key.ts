import { decideAt } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { KEY_SETTINGS, KeyFields, KeyHash, OneKey, presentKey, toEdit } from "./shapes.ts";

export const editKey = route({
  method: "patch",
  path: "/api/v1/keys/{hash}",
  summary: "Edit or disable a key",
  access: "manage_keys",
  params: KeyHash,
  reads: { body: KEY_SETTINGS },
  body: KeyFields,
  reply: OneKey,
  async handle({ ctx, caller: { accountId, keyHash }, params, body }) {
    const key = await decideAt(ctx, accountId, "editKey", params.hash, toEdit(body), keyHash);
    return { data: presentKey(key, accountId) };
  },
});
