import * as z from "zod";
import { syncProvider as sync } from "../../services/catalogue/offers.ts";
import { route } from "../route.ts";
import { Changes, Manner, presentChanges } from "./revised.ts";
import { ProviderParam } from "./shapes.ts";

export const syncProvider = route({
  method: "post",
  path: "/admin/providers/{id}/sync",
  summary: "Read a provider's listing now, and follow it",
  access: "operator",
  params: ProviderParam,
  query: Manner,
  reads: {
    body: {
      class: "setting",
      use: "Checked to be empty, since the options are in the query.",
      kept: "Nothing.",
    },
  },
  body: z.strictObject({}).optional(),
  reply: z.object({ data: Changes }),
  async handle({ ctx, params, query: { dry_run, shadow } }) {
    return { data: presentChanges(await sync(ctx, params.id, { dryRun: dry_run, shadow }), dry_run) };
  },
});
