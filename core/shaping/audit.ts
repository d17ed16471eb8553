import type { Details } from "../audit/events.ts";
import { actionsOf } from "../guardrails/guardrails.ts";
import type { SavedPreferences } from "./preferences.ts";
import type { KeyShaping } from "./settings.ts";

// The audit log outlives a setting, so it has codes and counts, and nothing that an owner typed.

export function floorDetails({ lane, zdr, data_collection, disclosure }: SavedPreferences = {}): Details {
  return {
    lane: lane ?? null,
    zdr: zdr ?? null,
    data_collection: data_collection ?? null,
    disclosure: Boolean(disclosure),
  };
}

/** For one part of a key's settings. */
export function partDetails({ routing, guardrails, tracing }: KeyShaping): Details {
  if (routing) return { aliases: Object.keys(routing.aliases).length, ...floorDetails(routing.provider) };
  if (tracing) return { type: tracing.type, include_content: tracing.include_content };
  if (!guardrails) return { cleared: true };
  const kinds = (["input", "output"] as const).flatMap((direction) =>
    (["block", "redact"] as const).map((action) => [
      `${action}_in_${direction}`,
      [...actionsOf(guardrails, direction)].flatMap(([kind, taken]) => (taken === action ? kind : [])),
    ]),
  );
  const { denied_phrases, max_input_chars } = guardrails;
  return { ...Object.fromEntries(kinds), denied_phrases: denied_phrases.length, max_input_chars };
}
