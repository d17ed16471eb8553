import { storedSettings } from "../../services/accounts/settings.ts";
import { findOwnKey } from "../../services/byok/own-keys.ts";
import { route } from "../route.ts";
import { OneOwnKey, OwnKeyId, presentOwnKey } from "./shapes.ts";

export const getByok = route({
  method: "get",
  path: "/api/v1/byok/{id}",
  summary: "Read the settings of one of your provider keys",
  access: "manage_account",
  params: OwnKeyId,
  reply: OneOwnKey,
  async handle({ ctx, caller, params }) {
    const row = findOwnKey(await storedSettings(ctx, caller.accountId), params.id);
    return { data: await presentOwnKey(ctx, row) };
  },
});
