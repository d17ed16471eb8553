import * as z from "zod";
import { openToOwnKeys } from "../../core/byok/own-key.ts";
import { storedSettings } from "../../services/accounts/settings.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { route } from "../route.ts";
import { Paging, WorkspaceId } from "../shapes.ts";
import { OwnKey, presentOwnKey } from "./shapes.ts";

export const listByok = route({
  method: "get",
  path: "/api/v1/byok",
  summary: "List your provider keys",
  access: "manage_account",
  // An account's keys fit on the default page. The offset is for OpenRouter's clients.
  query: Paging.pick({ limit: true }).extend({
    offset: z.coerce.number().int().nonnegative().default(0),
    provider: z.string().max(100).optional().describe("A provider's id."),
    workspace_id: WorkspaceId,
  }),
  reply: z.object({
    data: z.array(OwnKey),
    total_count: z.int(),
    providers: z.array(z.string()).describe("The ids of the providers that take customers' keys."),
  }),
  async handle({ ctx, caller, query: { provider, offset, limit } }) {
    const { ownKeys } = await storedSettings(ctx, caller.accountId);
    const rows = ownKeys.filter(
      (key) => !provider || key.providerId.toLowerCase() === provider.toLowerCase(),
    );
    const data = await Promise.all(rows.slice(offset, offset + limit).map((row) => presentOwnKey(ctx, row)));
    const providers = openToOwnKeys((await catalogue.get(ctx)).providers).map(({ id }) => id);
    return { data, total_count: rows.length, providers };
  },
});
