import * as z from "zod";
import { GRACE_MS } from "../../core/account/rotation.ts";
import { replaceKey } from "../../services/keys/manage.ts";
import { route } from "../route.ts";
import { KeyHash, NewKey, presentKey } from "./shapes.ts";

export const rotateKey = route({
  method: "post",
  path: "/api/v1/keys/{hash}/rotate",
  summary: "Replace a key. The old one works for a while, on the same budget",
  access: "manage_keys",
  params: KeyHash,
  reads: {
    body: { class: "setting", use: "Sets how long the old key goes on working.", kept: "As its expiry." },
  },
  body: z.strictObject({ grace: z.enum(["1h", "24h", "7d"]) }),
  reply: NewKey,
  status: 201,
  async handle({ ctx, caller, params, body }) {
    const { key, state } = await replaceKey(ctx, caller, params.hash, GRACE_MS[body.grace]);
    return { data: presentKey(state, caller.accountId), key };
  },
});
