import type { ModelRequest } from "../calls/request.ts";
import { fail } from "../errors.ts";
import { guardRequest } from "../guardrails/input.ts";
import { withDefaults } from "./defaults.ts";
import { expandModels, referenceIn } from "./models.ts";
import { overDefaults } from "./preferences.ts";
import type { ShapingSettings } from "./settings.ts";

/** Gives the request that its account's and its key's settings make of it: the same one, if none bears on it. */
export function shapeRequest(request: ModelRequest, settings: ShapingSettings, line: string): ModelRequest {
  const identity = shapingIdentity(request, settings, line);
  if (identity === undefined) return request;
  const { routing, guardrails } = settings.keys[line] ?? {};
  if (request.encryption) {
    if (guardrails) {
      const message = "This key has guardrails, which cannot read an encrypted call. Use a key without them.";
      fail("guardrail_blocked", message, { metadata: { guardrail: "unreadable", direction: "input" } });
    }
    // It has one attempt, and an `order` would give it more.
    return {
      ...request,
      preferences: { ...overDefaults(request.preferences, routing?.provider), order: null },
    };
  }

  const { models, saved } = expandModels(request.models, settings, line);
  const preferences = overDefaults(
    overDefaults(request.preferences, saved?.config.provider),
    routing?.provider,
  );
  // Guardrails come first: a preset's prompt is its owner's own text, and may well name what is denied.
  const guarded = guardrails ? guardRequest(request, guardrails) : { body: request.body, redacted: [] };
  const { body, defaults, dropped } = saved
    ? withDefaults(request, guarded.body, saved.config)
    : { ...guarded, defaults: [], dropped: [] };
  if (saved && dropped.length > 0 && preferences.require_parameters) {
    const message = `${saved.label} sets ${dropped.join(", ")}, which this route cannot carry, and provider.require_parameters is set. Call it through /v1/chat/completions.`;
    fail("unsupported_request", message, { param: "model" });
  }
  return {
    ...request,
    ...(body !== request.body && request.reread(body)),
    models,
    preferences,
    shaping: { identity, guardrails, saved: saved?.label, defaults, dropped, redacted: guarded.redacted },
  };
}

/** All of the settings that can change a request's answer, as text. Undefined if there are none. */
export function shapingIdentity(request: ModelRequest, settings: ShapingSettings, line: string) {
  const { routing, guardrails } = settings.keys[line] ?? {};
  if (!routing && !guardrails && !request.models.some(referenceIn)) return undefined;
  const { models, saved } = request.encryption
    ? asWritten(request)
    : expandModels(request.models, settings, line);
  const isRenamed = models.some((model, at) => model !== request.models[at]);
  if (!isRenamed && !routing?.provider && !guardrails) return undefined;
  const config = saved && { ...saved.config, name: undefined, description: undefined };
  return JSON.stringify([models, config, routing?.provider, guardrails]);
}

/** An encrypted call's ciphertext is bound to the model's name, so nothing can be put in its place. */
function asWritten({ models }: ModelRequest) {
  if (models.some(referenceIn))
    fail("unsupported_request", "An encrypted call cannot use a route or a preset. Name the model.", {
      param: "model",
    });
  return { models, saved: null };
}
