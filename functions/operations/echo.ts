import * as z from "zod";
import { Echo } from "../../core/operations/reports.ts";
import { askEcho } from "../../services/operations/echo.ts";
import { route } from "../route.ts";

export const echo = route({
  method: "post",
  path: "/admin/echo",
  summary: "Call an echo server as if it were a provider, and say whether your address reached it",
  access: "operator",
  reads: {
    body: { class: "setting", use: "Names the operator's echo server.", kept: "Nothing." },
    address: {
      class: "address",
      use: "The operator's own, which is looked for in the echo server's reply.",
      kept: "Nothing.",
    },
  },
  body: z.strictObject({ url: z.url({ protocol: /^https?$/ }).max(2000) }),
  reply: z.object({ data: Echo }),
  handle: async ({ ctx, body, address }) => ({ data: await askEcho(ctx, body.url, address()) }),
});
