import * as z from "zod";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import { isoTime, SECOND_MS } from "../../core/time.ts";
import { alwaysNull } from "../shapes.ts";
import { Model, presentModel } from "./shapes.ts";

const NOT_KNOWN = alwaysNull(["capabilities", "deprecated_at", "line", "retires_at"]);

/** Anthropic's clients read the same two routes as OpenAI's, so those have its fields as well. */
export const SharedModel = Model.extend({
  type: z.literal("model"),
  display_name: z.string(),
  created_at: z.string(),
  lifecycle: z.literal("active"),
  max_input_tokens: z.int(),
  max_tokens: z.int(),
  ...NOT_KNOWN.shape,
});

export function presentSharedModel(offers: Offer[]): z.input<typeof SharedModel> {
  const model = presentModel(offers);
  return {
    ...model,
    type: "model",
    display_name: model.name,
    created_at: isoTime(model.created * SECOND_MS),
    lifecycle: "active",
    max_input_tokens: model.context_length,
    max_tokens: Math.max(...offers.map((offer) => offer.maxOutputTokens)),
    ...NOT_KNOWN.values,
  };
}

export const OnlyPage = z.object({
  has_more: z.literal(false),
  first_id: z.string().nullable(),
  last_id: z.string().nullable(),
});

export function onlyPage(models: { id: string }[]): z.input<typeof OnlyPage> {
  return { has_more: false, first_id: models[0]?.id ?? null, last_id: models.at(-1)?.id ?? null };
}
