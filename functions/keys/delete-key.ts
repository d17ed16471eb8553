import { decideAt } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";
import { KeyHash } from "./shapes.ts";

export const deleteKey = route({
  method: "delete",
  path: "/api/v1/keys/{hash}",
  summary: "Revoke a key for good",
  access: "manage_keys",
  params: KeyHash,
  reply: Deleted,
  async handle({ ctx, caller: { accountId, keyHash }, params }) {
    await decideAt(ctx, accountId, "deleteKey", params.hash, keyHash);
    return { deleted: true as const };
  },
});
