import * as z from "zod";
import { decideAt } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";
import { presentSignIn, SignIn } from "./shapes.ts";

export const listSignIns = route({
  method: "get",
  path: "/api/v1/sign-ins",
  summary: "List signed-in browsers: a member's own, an admin's team's, or the account's",
  access: "read_team",
  reply: pageOf(SignIn),
  handle: async ({ ctx, caller }) =>
    whole((await decideAt(ctx, caller.accountId, "listSignIns", caller.keyHash)).map(presentSignIn)),
});

export const signOut = route({
  method: "delete",
  path: "/api/v1/sign-ins/{id}",
  summary: "Sign a browser out",
  access: "read_team",
  params: z.object({ id: z.string().max(100) }),
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await decideAt(ctx, caller.accountId, "signOut", params.id, caller.keyHash);
    return { deleted: true as const };
  },
});
