import * as z from "zod";
import { ProviderId, Settings } from "../../core/catalogue/provider.ts";
import { ProviderSpec } from "../../core/catalogue/provider-spec.ts";
import { BindingSpec, ConnectionSpec, CourierId } from "../../core/courier/config.ts";
import { isObject } from "../../core/json/types.ts";
import { firstFault } from "../../core/json/validate.ts";
import { reasonOf, UserError } from "../user-error.ts";
import { readTomlFile } from "./text.ts";

export const DEFAULT_CONFIG_FILE = "waybill.toml";

const ConfigFile = z.strictObject({
  settings: Settings.optional(),
  providers: z.record(ProviderId, ProviderSpec).default({}),
  courier: z
    .strictObject({
      connections: z.record(CourierId, ConnectionSpec).default({}),
      bindings: z.record(CourierId, BindingSpec).default({}),
    })
    .optional(),
});
export type ConfigFile = z.output<typeof ConfigFile>;

export const EMPTY_CONFIG: ConfigFile = { providers: {} };

type Variables = Record<string, string | undefined>;

export async function readConfigFile(path: string, variables: Variables): Promise<ConfigFile> {
  const table = await readTomlFile(path);
  try {
    const result = ConfigFile.safeParse(expand(table, variables));
    if (result.success) return result.data;
    const { field, reason } = firstFault(result.error);
    throw new UserError(`${field}: ${reason}`);
  } catch (error) {
    throw new UserError(`${path}: ${reasonOf(error)}`);
  }
}

/** Replaces `${NAME}` in strings with that environment variable, so that keys can stay out of the file. */
function expand(value: unknown, variables: Variables): unknown {
  if (Array.isArray(value)) return value.map((item) => expand(item, variables));
  if (isObject(value) && !(value instanceof Date)) {
    return Object.fromEntries(Object.entries(value).map(([field, item]) => [field, expand(item, variables)]));
  }
  if (typeof value !== "string") return value;
  return value.replace(/\$\{(\w+)\}/g, (_match, name: string) => {
    const text = variables[name];
    if (!text) throw new UserError(`it uses the environment variable ${name}, which is not set.`);
    return text;
  });
}
