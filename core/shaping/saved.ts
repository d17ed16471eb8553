import * as z from "zod";
import { ModelId } from "../catalogue/provider.ts";
import { storedLine } from "../text.ts";
import { SavedPreferences } from "./preferences.ts";

export const MAX_ROUTES = 200;
export const MAX_PRESETS = 200;
export const MAX_PRESET_VERSIONS = 100;
const MAX_PRESET_CHARS = 100_000;
const MAX_ALIASES = 100;
/** All of an account's routes, presets and per-key settings, as they are stored. Every isolate may hold a copy. */
export const MAX_SHAPING_BYTES = 2_000_000;

const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;
const REFERENCE = /^@(?:route\/(?<slug>[\w.-]+)|preset\/(?<name>[\w.-]+)(?:@(?<version>\d{1,9}))?)$/i;

export const SavedName = z
  .string()
  .regex(
    NAME,
    "must be 1 to 64 letters, digits, dots, underscores or hyphens, starting with a letter or digit",
  )
  .toLowerCase();

export type Reference = { kind: "route"; name: string } | { kind: "preset"; name: string; version?: number };

/** Null for any other name. Some providers' own models begin with `@`. */
export function readReference(model: string): Reference | null {
  const { slug, name, version } = REFERENCE.exec(model)?.groups ?? {};
  if (slug) return { kind: "route", name: slug.toLowerCase() };
  if (!name) return null;
  return { kind: "preset", name: name.toLowerCase(), version: version ? Number(version) : undefined };
}

const PlainModel = ModelId.refine((id) => !readReference(id), "must be a model, not a route or a preset");
const Schema = z.looseObject({});
const ToolName = z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, underscores or hyphens");
const described = { description: z.string().optional(), strict: z.boolean().optional() };

const common = {
  description: storedLine(280).optional(),
  models: z.array(PlainModel).min(1).max(16).describe("The model, then its fallbacks."),
  provider: SavedPreferences.optional(),
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().min(0).max(1).optional(),
  top_k: z.int().nonnegative().optional(),
  frequency_penalty: z.number().min(-2).max(2).optional(),
  presence_penalty: z.number().min(-2).max(2).optional(),
  max_tokens: z.int().positive().optional(),
  seed: z.int().optional(),
  stop: z.array(z.string().min(1).max(32)).min(1).max(4).optional(),
  reasoning_effort: z.enum(["low", "medium", "high"]).optional(),
};

/** It has no field for a prompt. */
export const RouteConfig = z.strictObject({ name: storedLine(80).optional(), ...common });
export type RouteConfig = z.output<typeof RouteConfig>;

/** Its fields have the shapes of OpenAI's chat, whichever dialect calls it. */
export const PresetConfig = z
  .strictObject({
    ...common,
    system: z.string().min(1).max(16_000).optional(),
    response_format: z
      .discriminatedUnion("type", [
        z.strictObject({ type: z.literal("json_object") }),
        z.strictObject({
          type: z.literal("json_schema"),
          json_schema: z.strictObject({ name: ToolName, schema: Schema, ...described }),
        }),
      ])
      .optional(),
    tools: z
      .array(
        z.strictObject({
          type: z.literal("function"),
          function: z.strictObject({ name: ToolName, parameters: Schema.optional(), ...described }),
        }),
      )
      .min(1)
      .max(32)
      .optional(),
  })
  .refine(
    (config) => JSON.stringify(config).length <= MAX_PRESET_CHARS,
    `is over ${MAX_PRESET_CHARS} characters of JSON`,
  );
export type PresetConfig = z.output<typeof PresetConfig>;

const AliasName = ModelId.refine((name) => !name.startsWith("@"), "must not begin with @").refine(
  (name) => !/:(floor|nitro)$/.test(name),
  "must not end in :floor or :nitro",
);

export const KeyRouting = z.strictObject({
  aliases: z
    .record(AliasName, ModelId)
    .refine((aliases) => Object.keys(aliases).length <= MAX_ALIASES, `has more than ${MAX_ALIASES}`)
    .default({})
    .describe("From a name that callers send to a model, a route or a preset."),
  provider: SavedPreferences.optional().describe("Defaults for every call."),
});
export type KeyRouting = z.output<typeof KeyRouting>;
