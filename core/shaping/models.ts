import { fail } from "../errors.ts";
import { splitSuffix } from "../routing/preferences.ts";
import { quoted } from "../text.ts";
import { readReference } from "./saved.ts";
import { findSaved, type Saved, type ShapingSettings } from "./settings.ts";

interface Expanded {
  /** For the catalogue. */
  models: string[];
  saved: Saved | null;
}

/** Replaces a key's aliases, and then a route or a preset. A request's own fallbacks stand in for the saved ones. */
export function expandModels(written: string[], settings: ShapingSettings, line: string): Expanded {
  const aliases = settings.keys[line]?.routing?.aliases ?? {};
  const [first = "", ...fallbacks] = written.map((model) => unaliased(model, aliases));
  const misplaced = fallbacks.find((model) => model !== first && referenceIn(model));
  if (misplaced) {
    const message = `models: ${quoted(misplaced)} cannot be a fallback. A route or a preset can only come first.`;
    fail("invalid_request", message, { param: "models" });
  }
  const reference = referenceIn(first);
  if (!reference) return { models: [first, ...fallbacks], saved: null };

  const saved = findSaved(settings, reference);
  const models = saved.config.models.map((model) => withSuffixOf(first, model));
  const own = fallbacks.filter((model) => model !== first);
  return { models: own.length > 0 ? [...models.slice(0, 1), ...own] : models, saved };
}

/** Ollama apps add `:latest` to a name that has no tag. */
const untagged = (name: string) => name.replace(/:latest$/, "");

export function referenceIn(model: string) {
  return readReference(untagged(splitSuffix(model).name));
}

function unaliased(model: string, aliases: Record<string, string>): string {
  const { name } = splitSuffix(model);
  const alias = [name, untagged(name)].find((spelling) => Object.hasOwn(aliases, spelling));
  return alias === undefined ? model : withSuffixOf(model, aliases[alias] ?? name);
}

/** A `:floor` or `:nitro` that the caller wrote wins over a saved one. */
function withSuffixOf(written: string, model: string): string {
  const suffix = written.slice(splitSuffix(written).name.length);
  return suffix ? splitSuffix(model).name + suffix : model;
}
