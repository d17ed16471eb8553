import * as z from "zod";
import { Status, StatusRequest, TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { statusOf } from "../../services/tokens/exchange.ts";
import { readSet } from "../../services/tokens/sets.ts";
import { route } from "../route.ts";

export const tokenStatus = route({
  method: "post",
  path: TOKEN_PATHS.status,
  summary: "Ask whether blind tokens are spent, and fetch their change again",
  access: "public",
  reads: { body: { class: "lookup", use: "Names the tokens to look up.", kept: "Nothing." } },
  body: StatusRequest,
  reply: z.object({ data: Status }),
  handle: async ({ ctx, body }) => ({ data: await statusOf(ctx, await readSet(ctx, body.tokens)) }),
});
