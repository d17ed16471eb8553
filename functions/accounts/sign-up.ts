import * as z from "zod";
import { signUp } from "../../services/accounts/sign-up.ts";
import { route } from "../route.ts";

const PATH = "/api/v1/sign-up";

const isOpen = route({
  method: "get",
  path: PATH,
  summary: "Learn whether anyone may open an account here",
  access: "public",
  reply: z.object({ data: z.object({ open: z.boolean() }) }),
  handle: ({ ctx }) => ({ data: { open: ctx.config.SIGN_UPS_A_DAY > 0 } }),
});

const open = route({
  method: "post",
  path: PATH,
  summary: "Open an account without credit, if the operator allows it",
  access: "public",
  reads: {
    address: {
      class: "address",
      use: "Counted, to limit the accounts that one network opens in a day.",
      kept: "Until midnight UTC, in a Limiter: a keyed digest of its network and the day. It is not joined to the account.",
    },
  },
  reply: z.object({
    account_id: z.string(),
    key: z.string().describe("The management key. It is shown only here."),
  }),
  status: 201,
  async handle({ ctx, address }) {
    const { accountId, key } = await signUp(ctx, address());
    return { account_id: accountId, key };
  },
});

export const signUpRoutes = [isOpen, open];
