import * as z from "zod";
import { upstreamPico } from "../byok/own-key.ts";
import type { JsonObject } from "../json/types.ts";
import { usdNumber } from "../money/pico.ts";
import type { Bill } from "./codec.ts";

/** OpenRouter's words for the two halves of a cost, which differ between its dialects. */
const HALVES = { chat: ["prompt", "completions"], responses: ["input", "output"] } as const;

export const BYOK_USAGE = {
  is_byok: z.literal(true).optional().describe("The call was served on the account's own provider key."),
  cost_details: z
    .looseObject({ upstream_inference_cost: z.number() })
    .optional()
    .describe("With is_byok: the provider's list price in USD, which it bills to you."),
};

/** What a reply's `usage` adds for a call on the customer's own key. */
export function byokUsage({ byok }: Bill, style: keyof typeof HALVES = "chat"): JsonObject {
  if (!byok) return {};
  const [input, output] = HALVES[style];
  return {
    is_byok: true,
    cost_details: {
      upstream_inference_cost: usdNumber(upstreamPico(byok)),
      [`upstream_inference_${input}_cost`]: usdNumber(byok.inputPico),
      [`upstream_inference_${output}_cost`]: usdNumber(byok.outputPico),
    },
  };
}
