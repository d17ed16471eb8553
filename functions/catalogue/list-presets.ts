import * as z from "zod";
import { PRESETS } from "../../core/catalogue/presets.ts";
import { tableDate } from "../../core/catalogue/price-table.ts";
import { route } from "../route.ts";

const Preset = z.object({
  id: z.string(),
  name: z.string(),
  dialect: z.string(),
  base_url: z.string().describe("With {resource} or {region} where the provider must give one."),
  prices_as_of: z.iso.date().nullable().describe("The date of its built-in prices, if it has any."),
  source: z.url(),
});

export const listPresets = route({
  method: "get",
  path: "/admin/presets",
  summary: "List the presets that a provider can be made from",
  access: "operator",
  reply: z.object({ data: z.array(Preset) }),
  handle: () => ({
    data: Object.entries(PRESETS).map(
      ([id, { name = id, dialect = "openai", base_url, discover, source }]) => ({
        id,
        name,
        dialect,
        base_url,
        prices_as_of: tableDate(discover),
        source,
      }),
    ),
  }),
});
