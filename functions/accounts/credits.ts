import * as z from "zod";
import { askAccount } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Credits, presentCredits } from "./shapes.ts";

export const credits = route({
  method: "get",
  path: "/api/v1/credits",
  summary: "Read the account's balance",
  access: "read_account",
  reply: z.object({ data: Credits }),
  handle: async ({ ctx, caller }) => ({
    data: presentCredits(await askAccount(ctx, caller.accountId, (account) => account.totals())),
  }),
});
