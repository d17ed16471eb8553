// What it takes to reach the usual hosts. None has been called for real: see docs/presets.md.

import type { z } from "zod";
import type { ProviderOptions } from "./provider.ts";

interface Preset extends Omit<z.input<typeof ProviderOptions>, "dialect" | "preset"> {
  /** Default: openai. */
  dialect?: ProviderOptions["dialect"];
  /** The makers' own SDK or documentation, from which the rest is taken. */
  source: string;
  /** The provider's id in models.dev, where that is not the preset's name. */
  modelsDev?: string;
}

const MANTLE = "https://bedrock-mantle.{region}.api.aws";

/** A local server may take any key, so a customer's own would be a way not to pay. */
const LOCAL = { byok: false, quirks: { max_tokens_field: "max_tokens" } } as const;

/** Its reasoning models refuse max_tokens, and it refuses a message with a field that it does not know. */
const OPENAI_QUIRKS = { max_tokens_field: "max_completion_tokens", reasoning_replay: "none" } as const;

/** `{resource}` and `{region}` in an address are filled from the provider's fields of those names. */
export const PRESETS: Record<string, Preset> = {
  openai: {
    name: "OpenAI",
    source: "https://www.npmjs.com/package/openai",
    base_url: "https://api.openai.com/v1",
    discover: { prices: "openai", prefix: "openai/" },
    quirks: OPENAI_QUIRKS,
  },
  "openai-responses": {
    name: "OpenAI",
    source: "https://www.npmjs.com/package/openai",
    modelsDev: "openai",
    dialect: "responses",
    base_url: "https://api.openai.com/v1",
    discover: { prices: "openai-responses", prefix: "openai/" },
  },
  anthropic: {
    name: "Anthropic",
    source: "https://www.npmjs.com/package/@anthropic-ai/sdk",
    dialect: "anthropic",
    base_url: "https://api.anthropic.com/v1",
    discover: { prices: "anthropic", prefix: "anthropic/" },
  },
  gemini: {
    name: "Google AI Studio",
    source: "https://www.npmjs.com/package/@google/genai",
    modelsDev: "google",
    dialect: "gemini",
    base_url: "https://generativelanguage.googleapis.com/v1beta",
    discover: { prices: "gemini", prefix: "google/" },
  },
  azure: {
    name: "Azure",
    source: "https://learn.microsoft.com/azure/foundry/openai/api-version-lifecycle",
    base_url: "https://{resource}.openai.azure.com/openai/v1",
    // A call names one of the resource's deployments, and the listing does not have those.
    discover: { prices: "azure", prefix: "openai/", listing: false },
    // The resource is the operator's, and no customer's key opens it.
    byok: false,
    quirks: { ...OPENAI_QUIRKS, auth_header: "api-key" },
  },
  bedrock: {
    name: "Amazon Bedrock",
    source: "https://github.com/aws-samples/amazon-bedrock-samples",
    modelsDev: "amazon-bedrock",
    base_url: `${MANTLE}/v1`,
    discover: { prices: "bedrock" },
    quirks: { reasoning_replay: "none" },
  },
  "bedrock-anthropic": {
    name: "Amazon Bedrock",
    source: "https://www.npmjs.com/package/@anthropic-ai/bedrock-sdk",
    modelsDev: "amazon-bedrock",
    dialect: "anthropic",
    base_url: `${MANTLE}/anthropic/v1`,
    discover: { prices: "bedrock-anthropic", listing: false },
    quirks: { auth_header: "authorization" },
  },
  "bedrock-openai": {
    name: "Amazon Bedrock",
    source: "https://www.npmjs.com/package/openai",
    modelsDev: "amazon-bedrock",
    dialect: "responses",
    base_url: `${MANTLE}/openai/v1`,
    discover: { prices: "bedrock-openai", listing: false },
  },
  openrouter: {
    name: "OpenRouter",
    source: "https://www.npmjs.com/package/@openrouter/sdk",
    base_url: "https://openrouter.ai/api/v1",
    discover: { prices: "listing" },
    quirks: { reasoning_field: "reasoning", reasoning_replay: "reasoning_details", cache_control: true },
  },
  vercel: {
    name: "Vercel",
    source: "https://vercel.com/docs/ai-gateway/sdks-and-apis/rest-api",
    base_url: "https://ai-gateway.vercel.sh/v1",
    discover: { prices: "vercel" },
    quirks: { reasoning_field: "reasoning", reasoning_replay: "none" },
  },
  groq: {
    name: "Groq",
    source: "https://www.npmjs.com/package/groq-sdk",
    base_url: "https://api.groq.com/openai/v1",
    discover: { prices: "groq" },
    // A stream's usage comes unasked, under `x_groq`.
    quirks: { reasoning_replay: "reasoning", stream_options: false },
  },
  cerebras: {
    name: "Cerebras",
    source: "https://www.npmjs.com/package/@cerebras/cerebras_cloud_sdk",
    base_url: "https://api.cerebras.ai/v1",
    discover: { prices: "cerebras" },
    quirks: { reasoning_replay: "reasoning" },
  },
  sambanova: {
    name: "SambaNova",
    source: "https://www.npmjs.com/package/sambanova",
    base_url: "https://api.sambanova.ai/v1",
    discover: { prices: "sambanova" },
    quirks: { reasoning_replay: "none" },
  },
  together: {
    name: "Together",
    source: "https://www.npmjs.com/package/together-ai",
    modelsDev: "togetherai",
    base_url: "https://api.together.ai/v1",
    discover: { prices: "together" },
    quirks: { max_tokens_field: "max_tokens", reasoning_replay: "reasoning" },
  },
  fireworks: {
    name: "Fireworks",
    source: "https://github.com/fw-ai-external/python-sdk",
    modelsDev: "fireworks-ai",
    base_url: "https://api.fireworks.ai/inference/v1",
    discover: { prices: "fireworks", listing: false },
    quirks: { max_tokens_field: "max_tokens" },
  },
  deepinfra: {
    name: "DeepInfra",
    source: "https://github.com/deepinfra/docs",
    base_url: "https://api.deepinfra.com/v1/openai",
    discover: { prices: "deepinfra" },
    quirks: { max_tokens_field: "max_tokens" },
  },
  nebius: {
    name: "Nebius",
    source: "https://github.com/nebius/token-factory-cookbook",
    base_url: "https://api.tokenfactory.nebius.com/v1",
    discover: { prices: "nebius" },
    quirks: { max_tokens_field: "max_tokens" },
  },
  deepseek: {
    name: "DeepSeek",
    source: "https://github.com/deepseek-ai/awesome-deepseek-agent",
    base_url: "https://api.deepseek.com/v1",
    discover: { prices: "deepseek", prefix: "deepseek/" },
    quirks: { max_tokens_field: "max_tokens" },
  },
  mistral: {
    name: "Mistral",
    source: "https://github.com/mistralai/client-ts",
    base_url: "https://api.mistral.ai/v1",
    discover: { prices: "mistral", prefix: "mistralai/" },
    quirks: { max_tokens_field: "max_tokens", reasoning_replay: "none", stream_options: false },
  },
  xai: {
    name: "xAI",
    source: "https://github.com/xai-org/xai-sdk-python",
    base_url: "https://api.x.ai/v1",
    discover: { prices: "xai", prefix: "x-ai/" },
  },
  moonshot: {
    name: "Moonshot AI",
    source: "https://github.com/MoonshotAI/kimi-cli",
    modelsDev: "moonshotai",
    base_url: "https://api.moonshot.ai/v1",
    discover: { prices: "moonshot", prefix: "moonshotai/" },
    quirks: { max_tokens_field: "max_completion_tokens" },
  },
  zai: {
    name: "Z.AI",
    source: "https://github.com/zai-org/z-ai-sdk-python",
    base_url: "https://api.z.ai/api/paas/v4",
    discover: { prices: "zai", prefix: "z-ai/", listing: false },
    quirks: { max_tokens_field: "max_tokens", stream_options: false },
  },
  minimax: {
    name: "MiniMax",
    source: "https://github.com/MiniMax-AI/Mini-Agent",
    dialect: "anthropic",
    base_url: "https://api.minimax.io/anthropic/v1",
    discover: { prices: "minimax", prefix: "minimax/", listing: false },
    quirks: { auth_header: "authorization" },
  },
  cohere: {
    name: "Cohere",
    source: "https://github.com/cohere-ai/cohere-developer-experience",
    base_url: "https://api.cohere.ai/compatibility/v1",
    discover: { prices: "cohere", prefix: "cohere/", listing: false },
    quirks: { max_tokens_field: "max_tokens", reasoning_replay: "none", stream_options: false },
  },
  "cohere-rerank": {
    name: "Cohere",
    source: "https://github.com/cohere-ai/cohere-developer-experience",
    modelsDev: "cohere",
    base_url: "https://api.cohere.com/v2",
    discover: { prices: "cohere-rerank", prefix: "cohere/", listing: false },
  },
  jina: {
    name: "Jina",
    source: "https://github.com/jina-ai/meta-prompt",
    base_url: "https://api.jina.ai/v1",
    discover: { prices: "jina", prefix: "jina/" },
  },
  ollama: {
    ...LOCAL,
    name: "Ollama",
    source: "https://github.com/ollama/ollama/blob/main/docs/api/openai-compatibility.mdx",
    base_url: "http://127.0.0.1:11434/v1",
    discover: { prices: "free", prefix: "ollama/" },
  },
  vllm: {
    ...LOCAL,
    name: "vLLM",
    source: "https://github.com/vllm-project/vllm/blob/main/docs/serving/openai_compatible_server.md",
    base_url: "http://127.0.0.1:8000/v1",
    discover: { prices: "free", prefix: "vllm/" },
  },
  lmstudio: {
    ...LOCAL,
    name: "LM Studio",
    source: "https://github.com/lmstudio-ai/docs",
    base_url: "http://127.0.0.1:1234/v1",
    discover: { prices: "free", prefix: "lmstudio/" },
  },
};

export function presetNamed(name: unknown): Preset | undefined {
  return typeof name === "string" && Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
}
