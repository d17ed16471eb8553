import { visibleKey } from "../../services/keys/manage.ts";
import { route } from "../route.ts";
import { KeyHash, OneKey, presentKey } from "./shapes.ts";

export const getKey = route({
  method: "get",
  path: "/api/v1/keys/{hash}",
  summary: "Read a key",
  access: "read_team",
  params: KeyHash,
  reply: OneKey,
  async handle({ ctx, caller, params }) {
    const key = await visibleKey(ctx, caller, params.hash);
    return { data: presentKey(key, caller.accountId) };
  },
});
