// A provider as the operator writes it, in a config file or in a request.

import * as z from "zod";
import { isObject, objectOrEmpty } from "../json/types.ts";
import { MAX_MODELS_PER_PROVIDER } from "../limits.ts";
import { PRESETS, presetNamed } from "./presets.ts";
import { OfferSpec, ProviderKey, ProviderOptions } from "./provider.ts";

/** It becomes part of a host name, so it must not be able to end that name. */
const HostLabel = z.string().regex(/^[a-z\d][a-z\d-]{0,62}$/i, "must be letters, digits and dashes");

const PLACEHOLDERS = ["resource", "region"] as const;

const Written = ProviderOptions.partial({ dialect: true, base_url: true }).extend({
  preset: z.enum(Object.keys(PRESETS)).optional().describe("Fills in every field that is not given."),
  resource: HostLabel.optional().describe("For the preset azure: the name of the resource."),
  region: HostLabel.optional().describe("For the bedrock presets, such as us-east-1."),
  api_key: ProviderKey.optional(),
  models: z
    .array(OfferSpec)
    .max(MAX_MODELS_PER_PROVIDER)
    .default([])
    .superRefine((models, context) => {
      const seen = new Set<string>();
      for (const [index, { id }] of models.entries()) {
        if (seen.has(id))
          context.addIssue({ code: "custom", path: [index, "id"], message: "is listed twice" });
        seen.add(id);
      }
    }),
});
export type WrittenProvider = z.input<typeof Written>;

/** Reading its own output again changes nothing, so the CLI can check a file and send the result. */
export const ProviderSpec = z.preprocess(
  (given) => overPreset(inLowerCase(given)),
  Written.transform(withAddress),
);
export type ProviderSpec = z.output<typeof ProviderSpec>;

/** People write these names as their makers do: "OpenAI", "Groq". */
function inLowerCase(given: unknown): unknown {
  if (!isObject(given)) return given;
  const lowered = (name: string) => typeof given[name] === "string" && { [name]: given[name].toLowerCase() };
  return { ...given, ...lowered("dialect"), ...lowered("preset") };
}

/** This comes before the schema, whose defaults would otherwise pass for the operator's choices. */
function overPreset(given: unknown): unknown {
  const preset = presetNamed(objectOrEmpty(given).preset);
  if (!preset || !isObject(given)) return given;
  const { source: _source, modelsDev: _modelsDev, base_url: _address, ...fields } = preset;
  const merged = (name: "quirks" | "discover") => {
    const own = given[name] === undefined ? {} : given[name];
    return isObject(own) ? { ...objectOrEmpty(fields[name]), ...own } : own;
  };
  return { dialect: "openai", ...fields, ...given, quirks: merged("quirks"), discover: merged("discover") };
}

function withAddress(written: z.output<typeof Written>, context: z.RefinementCtx) {
  const refuse = (field: string, message: string) => {
    context.addIssue({ code: "custom", path: [field], message });
    return z.NEVER;
  };
  const { resource: _resource, region: _region, dialect, ...rest } = written;
  const template = presetNamed(written.preset)?.base_url;
  let address = written.base_url ?? template;
  if (!dialect) return refuse("dialect", "is required without a preset");
  if (!address) return refuse("base_url", "is required without a preset");
  for (const name of PLACEHOLDERS) {
    const value = written[name];
    if (value && !template?.includes(`{${name}}`)) return refuse(name, "is only for a preset that needs one");
    if (!value && address.includes(`{${name}}`)) return refuse(name, "is required by this preset");
    address = address.replace(`{${name}}`, value ?? "");
  }
  return { ...rest, dialect, base_url: address };
}
