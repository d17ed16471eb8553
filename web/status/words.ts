import type { Surface } from "../../core/status/outcomes.ts";

export const SURFACE_NAMES: Record<Surface, string> = {
  chat: "Chat completions",
  responses: "Responses",
  messages: "Anthropic messages",
  ollama: "Ollama",
  embeddings: "Embeddings",
  rerank: "Rerank",
  batch: "Batch lines",
};

export function percent(share: number): string {
  return share.toLocaleString("en-US", { style: "percent", maximumFractionDigits: 3 });
}
