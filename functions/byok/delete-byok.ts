import { removeOwnKey } from "../../services/byok/own-keys.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";
import { OwnKeyId } from "./shapes.ts";

export const deleteByok = route({
  method: "delete",
  path: "/api/v1/byok/{id}",
  summary: "Erase one of your provider keys",
  access: "manage_account",
  params: OwnKeyId,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await removeOwnKey(ctx, caller, params.id);
    return { deleted: true as const };
  },
});
