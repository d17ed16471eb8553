// Prices for providers whose listings have none. docs/presets.md credits the sources and says how
// the rows were chosen. A model that is not here is not offered. What OpenAI's models take is
// in openai-models.ts.

import type { OfferSpec } from "./provider.ts";

/** USD per million tokens. */
export type PerMillion = [
  prompt: number,
  completion: number,
  cacheRead?: number,
  cacheWrite?: number,
  cacheWrite1h?: number,
];

interface Extras extends Partial<OfferSpec> {
  /** Other names for the same model. A dated snapshot is not one unless it is named: some cost double. */
  aliases?: string[];
  /** The prices for a prompt of more than so many tokens. */
  above?: [promptTokens: number, PerMillion];
  /** A change of price that has been announced. */
  from?: [date: string, PerMillion];
}

/** The listing's own limits come first. An output limit is null where no source gave one. */
export type Row = [id: string, context: number, output: number | null, PerMillion, Extras?];

export interface PriceTable {
  /** When the source was published. */
  date: string;
  rows: Row[];
  /** What holds for every chat model in it. */
  chat?: Partial<OfferSpec>;
}

const GENAI_PRICES = "2026-10-15";
const MODELS_DEV = "2026-07-02";

const EMBEDDING: Extras = { operations: ["embedding"], input_modalities: ["text"] };
/** Also for models whose audio, a video's included, costs more than text: we have one price for both. */
const NO_AUDIO: Extras = { input_modalities: ["text", "image", "file"] };
/** This model counts an image as about 33 times the tokens that gpt-4o does. */
const COSTLY_IMAGES: Extras = { image_tokens: 50_000 };
const IN_2027: Extras = { from: ["2027-01-01", [1.5, 7.5, 0.15]] };

const SAMPLING = ["temperature", "top_p", "stop", "frequency_penalty", "presence_penalty"];
const FEATURES = ["max_tokens", "tools", "response_format", "structured_outputs"];
const CHOICES = ["tool_choice", "parallel_tool_calls"];
const GROQ_TAKES = ["temperature", "top_p", "stop", "seed", ...FEATURES, ...CHOICES];
const MISTRAL_TAKES = [...SAMPLING, ...FEATURES, ...CHOICES];
const LEVELS = ["low", "medium", "high"];

/** A model that reasons, at a host whose others take only these parameters. */
function reasons(parameters: string[], efforts: string[]): Extras {
  return { supported_parameters: [...parameters, "reasoning"], reasoning: { efforts } };
}

/** The models that Azure's global deployments sell at OpenAI's own prices. */
const OPENAI_AND_AZURE: Row[] = [
  ["gpt-5.5", 1_050_000, 128_000, [5, 30, 0.5], { above: [272_000, [10, 45, 1]] }],
  ["gpt-5.4", 1_050_000, 128_000, [2.5, 15, 0.25], { above: [272_000, [5, 22.5, 0.5]] }],
  ["gpt-5.4-mini", 400_000, 128_000, [0.75, 4.5, 0.075]],
  ["gpt-5.4-nano", 400_000, 128_000, [0.2, 1.25, 0.02]],
  ["gpt-5.1", 400_000, 128_000, [1.25, 10, 0.125]],
  ["gpt-4.1", 1_047_576, 32_768, [2, 8, 0.5]],
  ["gpt-4.1-mini", 1_047_576, 32_768, [0.4, 1.6, 0.1]],
  ["gpt-4.1-nano", 1_047_576, 32_768, [0.1, 0.4, 0.025]],
  ["gpt-4o", 128_000, 16_384, [2.5, 10, 1.25]],
  ["gpt-4o-mini", 128_000, 16_384, [0.15, 0.6, 0.075], COSTLY_IMAGES],
  ["o3", 200_000, 100_000, [2, 8, 0.5]],
  ["o4-mini", 200_000, 100_000, [1.1, 4.4, 0.275]],
  ["text-embedding-3-small", 8192, 0, [0.02, 0], EMBEDDING],
  ["text-embedding-3-large", 8192, 0, [0.13, 0], EMBEDDING],
];

const OPENAI: Row[] = [
  ["gpt-6-astra", 1_050_000, 128_000, [10, 50, 1, 12.5], { above: [272_000, [20, 75, 2, 25]] }],
  ["gpt-6.1-sol", 1_050_000, 128_000, [2, 10, 0.1, 2.5], { above: [272_000, [4, 15, 0.2, 5]] }],
  ["gpt-6-sol", 1_050_000, 128_000, [2, 10, 0.2, 2.5], { above: [272_000, [4, 15, 0.4, 5]] }],
  ["gpt-6-luna", 1_050_000, 128_000, [0.1, 0.5, 0.01, 0.125], { above: [272_000, [0.2, 0.75, 0.02, 0.25]] }],
  ["gpt-5.6-sol", 1_050_000, 128_000, [4, 20, 0.4, 5], { above: [272_000, [8, 30, 0.8, 10]] }],
  ["gpt-5.6-terra", 1_050_000, 128_000, [2, 12, 0.2, 2.5], { above: [272_000, [4, 18, 0.4, 5]] }],
  ["gpt-5.6-luna", 1_050_000, 128_000, [0.2, 1.2, 0.02, 0.25], { above: [272_000, [0.4, 1.8, 0.04, 0.5]] }],
  ["gpt-5.2", 400_000, 128_000, [1.75, 14, 0.175]],
  ["gpt-5", 400_000, 128_000, [1.25, 10, 0.125]],
  ["gpt-5-mini", 400_000, 128_000, [0.25, 2, 0.025]],
  ["gpt-5-nano", 400_000, 128_000, [0.05, 0.4, 0.005]],
  ...OPENAI_AND_AZURE,
];

const RESPONSES_ONLY: Row[] = [
  ["gpt-5.3-codex", 400_000, 128_000, [1.75, 14, 0.175]],
  ["gpt-5.1-codex-mini", 400_000, 128_000, [0.25, 2, 0.025]],
];

const ANTHROPIC: Row[] = [
  ["claude-fable-5-1", 1_000_000, 128_000, [10, 50, 0.25, 12.5, 20]],
  ["claude-fable-5", 1_000_000, 128_000, [10, 50, 1, 12.5, 20]],
  ["claude-opus-5-5", 1_000_000, 128_000, [4, 20, 0.2, 5, 8]],
  ["claude-opus-5", 1_000_000, 128_000, [5, 25, 0.5, 6.25, 10]],
  ["claude-opus-4-8", 1_000_000, 128_000, [5, 25, 0.5, 6.25, 10]],
  ["claude-opus-4-7", 1_000_000, 128_000, [5, 25, 0.5, 6.25, 10]],
  ["claude-opus-4-6", 1_000_000, 128_000, [5, 25, 0.5, 6.25, 10]],
  ["claude-opus-4-5", 200_000, 64_000, [5, 25, 0.5, 6.25, 10], { aliases: ["claude-opus-4-5-20251101"] }],
  ["claude-sonnet-5-5", 1_000_000, 128_000, [2, 10, 0.1, 2.5, 4]],
  ["claude-sonnet-5", 1_000_000, 128_000, [2, 10, 0.2, 2.5, 4]],
  ["claude-sonnet-4-6", 1_000_000, 128_000, [3, 15, 0.3, 3.75, 6]],
  [
    "claude-sonnet-4-5",
    200_000,
    64_000,
    [3, 15, 0.3, 3.75, 6],
    { above: [200_000, [6, 22.5, 0.6, 7.5, 12]], aliases: ["claude-sonnet-4-5-20250929"] },
  ],
  [
    "claude-haiku-5-5",
    1_000_000,
    128_000,
    [0.1, 0.5, 0.01, 0.125, 0.2],
    { above: [100_000, [0.5, 2.5, 0.05, 0.625, 1]] },
  ],
  ["claude-haiku-4-5", 200_000, 64_000, [1, 5, 0.1, 1.25, 2], { aliases: ["claude-haiku-4-5-20251001"] }],
];

const GEMINI: Row[] = [
  ["gemini-4-argon", 1_048_576, 32_768, [4, 20, 0.2]],
  ["gemini-3.8-flash", 1_000_000, 65_536, [0.75, 3.75, 0.075], IN_2027],
  ["gemini-3.7-flash", 1_000_000, 65_536, [0.75, 3.75, 0.075], IN_2027],
  ["gemini-3.6-flash", 1_000_000, 65_536, [0.75, 3.75, 0.075], IN_2027],
  ["gemini-3.5-flash", 1_000_000, 65_536, [1.5, 9, 0.15]],
  ["gemini-3.5-flash-lite", 1_000_000, 65_536, [0.3, 2.5, 0.03]],
  ["gemini-3.1-pro-preview", 1_048_576, 65_536, [2, 12, 0.2], { above: [200_000, [4, 18, 0.4]] }],
  ["gemini-3.1-flash-lite", 1_000_000, 65_536, [0.25, 1.5, 0.025], NO_AUDIO],
  ["gemini-3-flash-preview", 1_000_000, 65_536, [0.5, 3, 0.05], NO_AUDIO],
  ["gemini-2.5-pro", 1_048_576, 65_536, [1.25, 10, 0.125], { above: [200_000, [2.5, 15, 0.25]] }],
  ["gemini-2.5-flash", 1_048_576, 65_536, [0.3, 2.5, 0.03], NO_AUDIO],
  ["gemini-2.5-flash-lite", 1_000_000, 65_536, [0.1, 0.4, 0.01], NO_AUDIO],
  ["gemini-embedding-2", 8192, 0, [0.2, 0], EMBEDDING],
  ["gemini-embedding-001", 2048, 0, [0.15, 0], EMBEDDING],
];

const BEDROCK: Row[] = [
  ["openai.gpt-oss-120b", 128_000, 16_384, [0.15, 0.6]],
  ["openai.gpt-oss-20b", 128_000, 16_384, [0.07, 0.3]],
  ["deepseek.v3.2", 163_840, 81_920, [0.62, 1.85]],
  ["minimax.minimax-m2.5", 196_608, 98_304, [0.3, 1.2]],
  ["mistral.devstral-2-123b", 256_000, 8192, [0.4, 2]],
  ["mistral.mistral-large-3-675b-instruct", 256_000, 8192, [0.5, 1.5]],
  ["moonshotai.kimi-k2.5", 262_143, 16_000, [0.6, 3]],
  ["zai.glm-5", 202_752, 101_376, [1, 3.2]],
];

/** A regional endpoint costs a tenth more than the model's maker asks. */
const BEDROCK_ANTHROPIC: Row[] = [
  ["anthropic.claude-fable-5", 1_000_000, 128_000, [11, 55, 1.1, 13.75, 22]],
  ["anthropic.claude-opus-5-5", 1_000_000, 128_000, [4.4, 22, 0.22, 5.5, 8.8]],
  ["anthropic.claude-opus-4-8", 1_000_000, 128_000, [5.5, 27.5, 0.55, 6.875, 11]],
  ["anthropic.claude-opus-4-7", 1_000_000, 128_000, [5.5, 27.5, 0.55, 6.875, 11]],
  ["anthropic.claude-sonnet-5", 1_000_000, 128_000, [2.2, 11, 0.22, 2.75, 4.4]],
  ["anthropic.claude-haiku-4-5", 200_000, 64_000, [1.1, 5.5, 0.11, 1.375, 2.2]],
];

const BEDROCK_OPENAI: Row[] = [
  ["openai.gpt-5.5", 272_000, 128_000, [5.5, 33, 0.55]],
  ["openai.gpt-5.4", 272_000, 128_000, [2.75, 16.5, 0.275]],
];

const GROQ: Row[] = [
  ["openai/gpt-oss-120b", 131_072, 65_536, [0.15, 0.6, 0.075], reasons(GROQ_TAKES, LEVELS)],
  ["openai/gpt-oss-20b", 131_072, 65_536, [0.075, 0.3, 0.0375], reasons(GROQ_TAKES, LEVELS)],
  ["qwen/qwen3.8-27b", 131_072, 16_384, [0.8, 4], reasons(GROQ_TAKES, ["none", "default", ...LEVELS])],
  ["qwen/qwen3-32b", 131_072, 40_960, [0.29, 0.59], reasons(GROQ_TAKES, ["none", "default"])],
  ["llama-3.3-70b-versatile", 131_072, 32_768, [0.59, 0.79]],
  ["llama-3.1-8b-instant", 131_072, 131_072, [0.05, 0.08]],
];

const CEREBRAS: Row[] = [
  ["gpt-oss-120b", 131_072, 40_960, [0.35, 0.75], { reasoning: { efforts: LEVELS } }],
  ["gemma-4-31b", 131_072, null, [0.99, 1.49]],
  ["qwen-3.8-27b", 65_536, 40_960, [0.99, 1.49]],
];

const FIREWORKS: Row[] = [
  ["accounts/fireworks/models/deepseek-v4-pro", 1_048_576, 384_000, [1.74, 3.48, 0.145]],
  ["accounts/fireworks/models/deepseek-v4-flash", 1_040_000, 384_000, [0.14, 0.28, 0.028]],
  ["accounts/fireworks/models/glm-5p2", 1_040_000, 131_072, [1.4, 4.4, 0.14]],
  ["accounts/fireworks/models/gpt-oss-120b", 131_072, 32_768, [0.15, 0.6, 0.014]],
  ["accounts/fireworks/models/kimi-k3", 1_040_000, 1_040_000, [3, 15, 0.3]],
  ["accounts/fireworks/models/kimi-k2p7-code", 262_144, 262_000, [0.95, 4, 0.19]],
  ["accounts/fireworks/models/minimax-m3", 524_288, 512_000, [0.3, 1.2, 0.06]],
];

const NEBIUS: Row[] = [
  ["zai-org/GLM-5.2", 432_000, 432_000, [1.4, 4.4]],
  ["deepseek-ai/DeepSeek-V4-Pro", 1_000_000, 384_000, [1.75, 3.5, 0.15]],
  ["nvidia/nemotron-3-super-120b-a12b", 256_000, 32_768, [0.3, 0.9]],
  ["openai/gpt-oss-120b", 128_000, 8192, [0.15, 0.6, 0.015, 0.18]],
  ["meta-llama/Llama-3.3-70B-Instruct", 128_000, 8192, [0.13, 0.4, 0.013, 0.16]],
  ["Qwen/Qwen3-Embedding-8B", 32_768, 0, [0.01, 0], EMBEDDING],
];

/** DeepSeek halves these outside its peak hours. */
const DEEPSEEK: Row[] = [
  ["deepseek-v4-pro", 1_000_000, 384_000, [1.32, 3.96, 0.044]],
  ["deepseek-flash", 1_000_000, 384_000, [0.3, 1.2, 0.006], { aliases: ["deepseek-v4-flash"] }],
];

const MISTRAL_REASONS = reasons(MISTRAL_TAKES, ["none", "high"]);

/** Mistral moves its `-latest` names between models of different prices, so those are left out. */
const MISTRAL: Row[] = [
  ["mistral-large-2512", 262_144, 262_144, [0.5, 1.5, 0.05]],
  [
    "mistral-medium-2604",
    262_144,
    262_144,
    [1.5, 7.5, 0.15],
    { ...MISTRAL_REASONS, aliases: ["mistral-medium-3-5"] },
  ],
  ["mistral-small-2603", 262_144, 256_000, [0.15, 0.6, 0.015], MISTRAL_REASONS],
  ["ministral-14b-2512", 262_144, 262_144, [0.2, 0.2, 0.02]],
  ["ministral-8b-2512", 262_144, 262_144, [0.15, 0.15, 0.015]],
  ["codestral-2508", 256_000, null, [0.3, 0.9, 0.03]],
  ["mistral-embed", 8192, 0, [0.1, 0], EMBEDDING],
];

const XAI: Row[] = [
  ["grok-4.7", 500_000, 500_000, [2, 6, 0.5], { above: [199_999, [4, 12, 1]] }],
  ["grok-4.6", 500_000, 500_000, [2, 6, 0.5], { above: [199_999, [4, 12, 1]] }],
  ["grok-4.5", 500_000, 500_000, [2, 6, 0.3], { above: [199_999, [4, 12, 0.6]] }],
  ["grok-4.3", 1_000_000, 30_000, [1.25, 2.5, 0.2], { above: [199_999, [2.5, 5, 0.4]] }],
  ["grok-build-0.1", 256_000, 256_000, [1, 2, 0.2], { above: [199_999, [2, 4, 0.4]] }],
];

const MOONSHOT: Row[] = [
  ["kimi-k3", 1_048_576, 1_048_576, [3, 15, 0.3]],
  ["kimi-k2.7-code", 262_144, 262_144, [0.95, 4, 0.19]],
  ["kimi-k2.7-code-highspeed", 262_144, 262_144, [1.9, 8, 0.38]],
  ["kimi-k2.6", 262_144, 262_144, [0.95, 4, 0.16]],
];

const ZAI: Row[] = [
  ["glm-5.3", 1_000_000, 131_072, [1.4, 4.4, 0.26]],
  ["glm-5.3-flash", 1_000_000, 131_072, [0.15, 0.5, 0.03]],
  ["glm-5.2", 1_000_000, 131_072, [1.4, 4.4, 0.26]],
  ["glm-4.6v", 128_000, 32_768, [0.3, 0.9, 0.05]],
];

const MINIMAX: Row[] = [
  ["MiniMax-M3", 1_000_000, 128_000, [0.3, 1.2, 0.06], { above: [512_000, [0.6, 2.4, 0.12]] }],
  ["MiniMax-M2.7", 204_800, 131_072, [0.3, 1.2, 0.06, 0.375]],
  ["MiniMax-M2.7-highspeed", 204_800, 131_072, [0.6, 2.4, 0.06, 0.375]],
];

const COHERE: Row[] = [
  ["command-a-03-2025", 256_000, 8000, [2.5, 10]],
  ["command-r-08-2024", 128_000, 4000, [0.15, 0.6]],
  ["command-r7b-12-2024", 128_000, 4000, [0.0375, 0.15]],
  ["embed-v4.0", 128_000, 0, [0.12, 0], EMBEDDING],
];

/** These are sold by the search, and their tokens are free. */
function reranker(id: string, context: number, search_unit: string): Row {
  return [
    id,
    context,
    0,
    [0, 0],
    { operations: ["rerank"], pricing: { prompt: "0", completion: "0", search_unit } },
  ];
}

const COHERE_RERANK: Row[] = [
  reranker("rerank-v4.0-pro", 32_768, "0.0025"),
  reranker("rerank-v4.0-fast", 32_768, "0.002"),
  reranker("rerank-v3.5", 4096, "0.002"),
];

export const PRICE_TABLES = {
  openai: { date: GENAI_PRICES, rows: OPENAI, chat: NO_AUDIO },
  "openai-responses": { date: GENAI_PRICES, rows: [...OPENAI, ...RESPONSES_ONLY], chat: NO_AUDIO },
  anthropic: { date: GENAI_PRICES, rows: ANTHROPIC, chat: NO_AUDIO },
  gemini: { date: GENAI_PRICES, rows: GEMINI },
  azure: { date: MODELS_DEV, rows: OPENAI_AND_AZURE, chat: NO_AUDIO },
  bedrock: { date: MODELS_DEV, rows: BEDROCK },
  "bedrock-anthropic": { date: GENAI_PRICES, rows: BEDROCK_ANTHROPIC, chat: NO_AUDIO },
  "bedrock-openai": { date: GENAI_PRICES, rows: BEDROCK_OPENAI, chat: NO_AUDIO },
  groq: { date: GENAI_PRICES, rows: GROQ, chat: { supported_parameters: GROQ_TAKES } },
  cerebras: { date: GENAI_PRICES, rows: CEREBRAS },
  fireworks: { date: GENAI_PRICES, rows: FIREWORKS },
  nebius: { date: MODELS_DEV, rows: NEBIUS },
  deepseek: { date: GENAI_PRICES, rows: DEEPSEEK },
  mistral: { date: GENAI_PRICES, rows: MISTRAL, chat: { supported_parameters: MISTRAL_TAKES } },
  xai: { date: GENAI_PRICES, rows: XAI },
  moonshot: { date: GENAI_PRICES, rows: MOONSHOT },
  zai: { date: GENAI_PRICES, rows: ZAI },
  minimax: { date: GENAI_PRICES, rows: MINIMAX },
  cohere: {
    date: GENAI_PRICES,
    rows: COHERE,
    chat: { supported_parameters: [...SAMPLING, ...FEATURES, "seed"] },
  },
  "cohere-rerank": { date: "2026-12-25", rows: COHERE_RERANK },
} satisfies Record<string, PriceTable>;
