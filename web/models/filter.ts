import type { ItemOf } from "../api/client.ts";
import { picoOf } from "../ui/format.ts";
import { finderOf } from "../ui/search.ts";

export type Model = ItemOf<"GET /api/v1/models">;

function gives(output: string): (model: Model) => boolean {
  return ({ architecture }) => architecture.output_modalities.includes(output);
}

export const canChat = gives("text");

export function byPrice(one: Model, other: Model): number {
  const price = ({ pricing }: Model) => picoOf(pricing.prompt) + picoOf(pricing.completion);
  return Number(price(one) - price(other));
}

const declares = (parameter: string) => (model: Model) => model.supported_parameters.includes(parameter);

export const ABILITIES: Record<string, { title: string; has(model: Model): boolean }> = {
  images: { title: "Images", has: ({ architecture }) => architecture.input_modalities.includes("image") },
  tools: { title: "Tools", has: declares("tools") },
  reasoning: { title: "Reasoning", has: declares("reasoning") },
  embeddings: { title: "Embeddings", has: gives("embeddings") },
  rerank: { title: "Reranking", has: gives("rerank") },
};

export const ORDERS: Record<string, { title: string; compare(one: Model, other: Model): number }> = {
  name: { title: "Name", compare: (one, other) => one.name.localeCompare(other.name) },
  price: { title: "Cheapest first", compare: byPrice },
  context: { title: "Longest context", compare: (one, other) => other.context_length - one.context_length },
  newest: { title: "Newest", compare: (one, other) => other.created - one.created },
};

/** `query` is the page's own: q, provider, lane, can, context, price and order. One that is empty lets all through. */
export function matching(models: Model[], query: URLSearchParams): Model[] {
  const asked = (name: string) => query.get(name) ?? "";
  const find = finderOf(asked("q"));
  const tests: Record<string, (model: Model, value: string) => boolean> = {
    q: ({ id, name, description }) => find(`${id} ${name} ${description}`) >= 0,
    provider: ({ providers }, wanted) => providers.some(({ id }) => id === wanted),
    lane: ({ lanes }, wanted) => lanes.some((lane) => lane === wanted),
    can: (model, ability) => ABILITIES[ability]?.has?.(model) ?? false,
    context: (model, least) => model.context_length >= Number(least),
    price: ({ pricing }, most) => picoOf(pricing.prompt) * 1_000_000n <= picoOf(most),
  };
  const wanted = Object.entries(tests).filter(([name]) => asked(name));
  return models
    .filter((model) => wanted.every(([name, passes]) => passes(model, asked(name))))
    .sort(ORDERS[asked("order") || "name"]?.compare);
}
