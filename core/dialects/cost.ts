import * as z from "zod";
import { upstreamPico } from "../byok/own-key.ts";
import type { JsonObject } from "../json/types.ts";
import { type Pico, usdNumber } from "../money/pico.ts";
import type { Bill } from "./codec.ts";

// What a reply says of its cost, in every dialect.

/** OpenRouter's words for the two halves of a cost, which differ between its dialects. */
const HALVES = { chat: ["prompt", "completions"], responses: ["input", "output"] } as const;

export const COST = {
  cost: z.number().describe("USD."),
  cost_pico: z.string().describe("The same amount, exactly, in 1e-12 USD."),
};

export const BYOK_USAGE = {
  is_byok: z.literal(true).optional().describe("The call was served on the account's own provider key."),
  cost_details: z
    .looseObject({ upstream_inference_cost: z.number() })
    .optional()
    .describe("With is_byok: the provider's list price in USD, which it bills to you."),
};

export function costFields(costPico: Pico): { cost: number; cost_pico: string } {
  return { cost: usdNumber(costPico), cost_pico: costPico.toString() };
}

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
