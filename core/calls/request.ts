import type { CacheWish } from "../cache/wish.ts";
import type { Task } from "../dialects/neutral/task.ts";
import type { E2eeHeaders } from "../e2ee/protocol.ts";
import type { Guardrails } from "../guardrails/guardrails.ts";
import type { JsonObject } from "../json/types.ts";
import type { PrivateLane } from "../lanes/lanes.ts";
import type { Preferences } from "../routing/preferences.ts";

export const OPERATIONS = ["chat", "completion", "embedding", "rerank"] as const;
export type Operation = (typeof OPERATIONS)[number];

export const MODALITIES = ["text", "image", "audio", "file", "video"] as const;
export type Modality = (typeof MODALITIES)[number];

/** What the pipeline knows of a request, whichever dialect it came in. */
export interface ModelRequest {
  dialect: "openai" | "responses" | "anthropic" | "ollama";
  operation: Operation;
  /** The model, then its fallbacks, as the caller wrote them. */
  models: string[];
  preferences: Preferences;
  /** Absent on the public lane. */
  lane?: { name: PrivateLane; askedAt: number };
  /** Set if its content is encrypted to the enclave that has this key. */
  encryption?: { key: string; headers: E2eeHeaders };
  /** What its body asks of the response cache. */
  cache?: CacheWish;
  stream: boolean;
  /** The optional parameters in use, by OpenRouter's names. */
  parameters: string[];
  /** Those of them that may not be dropped: an offer that lacks one cannot serve. */
  essential?: string[];
  modalities: Modality[];
  size: RequestSize;
  /** Text that stays the same over the turns of one conversation. It never leaves memory. */
  conversation: string;
  /** The caller's JSON, for the codecs alone. */
  body: JsonObject;
  /** The caller's headers that its route declares, for a provider of the same dialect. */
  headers: Record<string, string>;
  /** Puts it in the neutral form, or throws a `WaybillError`. Asked only for a provider of another dialect. */
  decode(): Task;
  /** The caller's names for neutral options, where they differ, for saying what was dropped. */
  fieldNames?: Record<string, string>;
  /** Parses a changed `body` as this one was parsed, and gives what follows from it. */
  reread(body: JsonObject): FromBody;
  /** Absent unless its account's or its key's settings bear on it. */
  shaping?: Shaping;
}

export type FromBody = Pick<
  ModelRequest,
  "body" | "decode" | "size" | "parameters" | "essential" | "modalities" | "conversation"
>;

export interface Shaping {
  /** See `shapingIdentity`. It can hold a preset's prompt, so only a digest of it is ever stored. */
  identity: string;
  guardrails?: Guardrails;
  /** The route or the preset, with its version. */
  saved?: string;
  /** The saved defaults that were written into the request. */
  defaults: string[];
  /** Those that the caller's dialect has no field for. */
  dropped: string[];
  /** The kinds of text that were taken out of the request. */
  redacted: string[];
}

export interface RequestSize {
  /** The UTF-8 size of everything that the model reads, except media. */
  promptBytes: number;
  images: number;
  /** True with a file, a sound or a video, whose size in bytes does not bound its size in tokens. */
  hasOpaqueMedia: boolean;
  /** The size of each of those, as it was sent. */
  mediaBytes: number[];
  /** How many prompts the request holds, each with a context window of its own. */
  prompts: number;
  /** How many outputs may be generated, over all prompts. */
  choices: number;
  /** The caller's limit on one output, if it gave one. */
  outputLimit: number | null;
  /** For a rerank, the bounds on what Cohere can bill it as. */
  searchUnits?: { least: number; most: number };
}
