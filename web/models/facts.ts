import { count, exactUsd, perMillion } from "../ui/format.ts";
import { ABILITIES, canChat, type Model } from "./filter.ts";

const each = (price?: string) => (price === undefined ? null : exactUsd(price));
const million = (price?: string) => (price === undefined ? null : perMillion(price));

/** What the details and the comparison both say. Null is for what a model does not have. */
export function factsOf(model: Model): Record<string, string | null> {
  const { pricing, top_provider } = model;
  const abilities = Object.values(ABILITIES).filter(({ has }) => has(model));
  const tiers = pricing.overrides?.map(
    ({ min_prompt_tokens, prompt = pricing.prompt, completion = pricing.completion }) =>
      `${perMillion(prompt)} in and ${perMillion(completion)} out above ${count(min_prompt_tokens)} tokens`,
  );
  return {
    "Input, a million tokens": perMillion(pricing.prompt),
    "Output, a million tokens": canChat(model) ? perMillion(pricing.completion) : null,
    "Reasoning, a million tokens": million(pricing.internal_reasoning),
    "Cache read, a million tokens": million(pricing.input_cache_read),
    "Cache write, a million tokens": million(pricing.input_cache_write),
    "Hour's cache write, a million": million(pricing.input_cache_write_1h),
    "Long prompts": tiers?.join("; ") || null,
    "Each request": each(pricing.request),
    "Each image": each(pricing.image),
    "Each search": each(pricing.search_unit),
    Context: `${count(model.context_length)} tokens`,
    "Longest answer": canChat(model) ? `${count(top_provider.max_completion_tokens)} tokens` : null,
    "Can do": abilities.map(({ title }) => title).join(", ") || null,
  };
}
