import * as z from "zod";
import { Setup } from "../../core/operations/reports.ts";
import { readSetup } from "../../services/operations/setup.ts";
import { route } from "../route.ts";

export const getSetup = route({
  method: "get",
  path: "/admin/setup",
  summary: "Say which secrets and migrations the gateway has, and which its database needs",
  access: "operator",
  reply: z.object({ data: Setup }),
  handle: async ({ ctx }) => ({ data: await readSetup(ctx) }),
});
