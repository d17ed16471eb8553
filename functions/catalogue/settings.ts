import * as z from "zod";
import { Settings } from "../../core/catalogue/provider.ts";
import { readCatalogue } from "../../db/queries/catalogue.ts";
import { saveSettings } from "../../services/catalogue/providers.ts";
import { route } from "../route.ts";

const shared = { path: "/admin/settings", access: "operator", reply: z.object({ data: Settings }) } as const;

export const getSettings = route({
  ...shared,
  method: "get",
  summary: "Read the deployment's settings",
  handle: async ({ ctx }) => ({ data: (await readCatalogue(ctx.db)).settings }),
});

export const putSettings = route({
  ...shared,
  method: "put",
  summary: "Replace the deployment's settings",
  reads: { body: { class: "setting", use: "Sets the margin.", kept: "All of it, in settings." } },
  body: Settings,
  async handle({ ctx, body }) {
    await saveSettings(ctx, body);
    return { data: body };
  },
});
