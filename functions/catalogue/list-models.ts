import * as z from "zod";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { route } from "../route.ts";
import { OnlyPage, onlyPage, presentSharedModel, SharedModel } from "./anthropic-models.ts";
import { CodexModel, codexModels } from "./codex-models.ts";

export const listModels = route({
  method: "get",
  path: "/v1/models",
  summary: "List the models that are served, with their prices",
  access: "public",
  query: z.object({ client_version: z.string().optional().describe("Sent by Codex. Adds `models`.") }),
  reply: z.object({
    object: z.literal("list"),
    data: z.array(SharedModel),
    ...OnlyPage.shape,
    total_count: z.int(),
    links: z.object({ next: z.null() }),
    models: z.array(CodexModel).optional(),
  }),
  async handle({ ctx, query }) {
    const served = [...(await catalogue.recent(ctx)).offers.values()];
    const data = served.map(presentSharedModel);
    return {
      object: "list" as const,
      data,
      ...onlyPage(data),
      total_count: data.length,
      links: { next: null },
      models: query.client_version === undefined ? undefined : codexModels(served),
    };
  },
});
