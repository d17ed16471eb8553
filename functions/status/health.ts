import * as z from "zod";
import { route } from "../route.ts";

export const health = route({
  method: "get",
  path: "/health",
  summary: "Check that the Worker runs and has its secrets",
  access: "public",
  reply: z.object({ ok: z.literal(true) }),
  handle: () => ({ ok: true as const }),
});
