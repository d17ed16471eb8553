import * as z from "zod";
import { clearPrices as clear, importPrices as importFile } from "../../services/catalogue/offers.ts";
import { route } from "../route.ts";
import { Changes, DryRun, Flag, Manner, presentChanges } from "./revised.ts";
import { ProviderParam } from "./shapes.ts";

const shared = { path: "/admin/providers/{id}/prices", access: "operator", params: ProviderParam } as const;

const Imported = Changes.extend({
  skipped: z.array(z.object({ model: z.string(), reason: z.string() })),
  unknown: z.int().describe("How many of the file's models the provider does not have. See `add`."),
});

export const importPrices = route({
  ...shared,
  method: "post",
  summary: "Price a provider's models from a file in OpenRouter's or models.dev's format",
  query: Manner.extend({
    add: Flag.default(false).describe("Also add the file's models that the provider does not have."),
    from: z.string().min(1).max(100).optional().describe("The provider to take from a models.dev file."),
  }),
  reads: {
    body: {
      class: "setting",
      use: "Prices a provider's models.",
      kept: "Those models' prices and limits, in offers.",
    },
  },
  body: z.unknown().describe("The file, as it was published."),
  reply: z.object({ data: Imported }),
  async handle({ ctx, params, query: { dry_run, ...options }, body: file }) {
    const { skipped, unknown, ...revised } = await importFile(ctx, params.id, {
      ...options,
      file,
      dryRun: dry_run,
    });
    return { data: { ...presentChanges(revised, dry_run), skipped, unknown } };
  },
});

export const clearPrices = route({
  ...shared,
  method: "delete",
  summary: "Forget a provider's imported prices, and the models that imports added",
  query: DryRun,
  reply: z.object({ data: Changes }),
  async handle({ ctx, params, query: { dry_run } }) {
    return { data: presentChanges(await clear(ctx, params.id, { dryRun: dry_run }), dry_run) };
  },
});
