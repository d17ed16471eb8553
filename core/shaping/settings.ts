import { fail } from "../errors.ts";
import type { Guardrails } from "../guardrails/guardrails.ts";
import { quoted } from "../text.ts";
import type { Tracing } from "../tracing/destination.ts";
import type { KeyRouting, PresetConfig, Reference, RouteConfig } from "./saved.ts";

export interface KeyShaping {
  routing?: KeyRouting;
  guardrails?: Guardrails;
  tracing?: Tracing;
}

export interface ShapingSettings {
  routes: { name: string; config: RouteConfig }[];
  /** Oldest version first. */
  presets: { name: string; version: number; config: PresetConfig }[];
  /** By line: see `lineOf`. */
  keys: Record<string, KeyShaping>;
}

export const NO_SHAPING: ShapingSettings = { routes: [], presets: [], keys: {} };

export interface Saved {
  /** With a preset's version, such as `@preset/support@3`. */
  label: string;
  config: PresetConfig;
}

export function findSaved({ routes, presets }: ShapingSettings, reference: Reference): Saved {
  const { kind, name } = reference;
  const lacks = (what: string, path: string) =>
    fail("model_not_found", `This account has no ${what}. GET /api/v1/${path} lists those that it has.`, {
      param: "model",
    });
  if (kind === "route") {
    const route = routes.find((one) => one.name === name) ?? lacks(`route ${quoted(name)}`, "routes");
    return { label: `@route/${name}`, config: route.config };
  }
  const versions = presets.filter((one) => one.name === name);
  if (versions.length === 0) lacks(`preset ${quoted(name)}`, "presets");
  const { version, config } =
    versions.findLast((one) => one.version === (reference.version ?? one.version)) ??
    lacks(`version ${reference.version} of the preset ${quoted(name)}`, `presets/${name}/versions`);
  return { label: `@preset/${name}@${version}`, config };
}
