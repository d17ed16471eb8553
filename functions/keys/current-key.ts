import * as z from "zod";
import { route } from "../route.ts";
import { Key, presentKey } from "./shapes.ts";

/** OpenRouter's figure for a rate that has no limit. */
const UNLIMITED = -1;

const CurrentKey = Key.extend({
  is_provisioning_key: z.boolean().describe("OpenRouter's older name for is_management_key."),
  is_free_tier: z.literal(false),
  rate_limit: z.object({
    requests: z.int().describe("The key's rpm, or -1."),
    interval: z.string(),
    note: z.string(),
  }),
  free_model_daily_requests: z
    .object({ limit: z.int(), remaining: z.int(), used: z.int() })
    .describe("Free models have no quota of their own, so the limit is -1 and nothing is counted."),
  allowed_data_regions: z.array(z.literal("global")),
  organization_id: z.string().nullable().describe("OpenRouter's name for team_id."),
});

export const currentKey = route({
  method: "get",
  path: "/api/v1/key",
  summary: "Read the key that makes this request",
  access: "read_own",
  reply: z.object({ data: CurrentKey }),
  handle({ caller }) {
    const key = presentKey(caller.key, caller.accountId);
    const data: z.input<typeof CurrentKey> = {
      ...key,
      is_provisioning_key: key.is_management_key,
      is_free_tier: false,
      rate_limit: { requests: key.rpm ?? UNLIMITED, interval: "60s", note: "See rpm and tpm." },
      free_model_daily_requests: { limit: UNLIMITED, remaining: UNLIMITED, used: 0 },
      allowed_data_regions: ["global"],
      organization_id: key.team_id,
    };
    return { data };
  },
});
