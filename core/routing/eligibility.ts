import { type ModelRequest, OPERATIONS } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { PROVIDER_CODECS } from "../dialects/providers.ts";
import { unsupportedParameters } from "../dialects/support.ts";
import { isTranslated, upstreamRequest } from "../dialects/translate-request.ts";
import { WaybillError } from "../errors.ts";
import { aboveCeiling } from "../lanes/disclosure.ts";
import { belowLane } from "../lanes/request.ts";
import type { Ceiling } from "../money/cost.ts";
import { indexIn } from "./preferences.ts";

const DEFAULT_IMAGE_TOKENS = 8192;
const MAX_NAMED = 32;
const MILLION = 1_000_000n;

/** The most that a request can use at an offer: no tokenizer makes more tokens than there are bytes. */
export function ceilingAt({ operation, size, encryption }: ModelRequest, offer: Offer): Ceiling {
  const context = offer.spec.context_length * size.prompts;
  const tokens = size.promptBytes + size.images * (offer.spec.image_tokens ?? DEFAULT_IMAGE_TOKENS);
  // Ciphertext can hide media.
  const mayHaveMedia = encryption && offer.spec.input_modalities?.some((modality) => modality !== "text");
  return {
    promptTokens: size.hasOpaqueMedia || mayHaveMedia ? context : Math.min(tokens, context),
    outputTokens:
      operation === "embedding" || operation === "rerank"
        ? 0
        : (size.outputLimit ?? offer.defaultOutputTokens),
    choices: size.choices,
    images: size.images,
    searchUnits: size.searchUnits?.most ?? 0,
  };
}

/** A request that is wrong for a model is wrong for it everywhere, unless it may only have been too long. */
export function wouldAlsoReject(request: ModelRequest, rejecter: Offer, offer: Offer): boolean {
  if (offer.model !== rejecter.model) return false;
  const context = rejecter.spec.context_length;
  const mayOverflow = ceilingAt(request, rejecter).promptTokens + (request.size.outputLimit ?? 0) >= context;
  return !mayOverflow || offer.spec.context_length <= context;
}

/** Why an offer cannot take a request, or null if it can. */
export function exclusion(request: ModelRequest, offer: Offer): string | null {
  return mismatch(request, offer) ?? translationFault(request, offer);
}

/** The part of that which is quick to tell, whatever the request's size. */
export function mismatch(request: ModelRequest, offer: Offer): string | null {
  return (
    withheld(offer) ??
    belowLane(request, offer) ??
    lacksKey(request, offer) ??
    inability(request, offer) ??
    unwanted(request, offer) ??
    overMaxPrice(request, offer)
  );
}

function withheld({ barredBy, provider }: Offer): string | null {
  if (barredBy) return `your own key ${barredBy} forbids using the shared one`;
  return provider.byok && !provider.apiKey ? "takes only your own key, which /api/v1/byok adds" : null;
}

function lacksKey(request: ModelRequest, offer: Offer): string | null {
  if (!request.encryption) return null;
  if (isTranslated(request, offer))
    return "does not speak OpenAI's chat, and ciphertext cannot be translated";
  return offer.attestation?.e2eeKey === request.encryption.key
    ? null
    : "its attested key is not X-Model-Pub-Key";
}

function translationFault(request: ModelRequest, offer: Offer): string | null {
  // Only the request as it would be sent shows what is lost beside the model's reasoning.
  const mayLoseMore = request.preferences.require_parameters && offer.spec.reasoning;
  if (!isTranslated(request, offer) && !mayLoseMore) return null;
  try {
    const { dropped } = upstreamRequest(request, offer);
    return requiredButLacking(request, dropped);
  } catch (error) {
    if (error instanceof WaybillError) return error.problem.message.replace(/\.( Correct it.*)?$/, "");
    throw error;
  }
}

function requiredButLacking({ preferences }: ModelRequest, lacking: string[]): string | null {
  if (!preferences.require_parameters || lacking.length === 0) return null;
  return `does not support ${lacking.slice(0, MAX_NAMED).join(", ")}, and provider.require_parameters is set`;
}

function inability(request: ModelRequest, offer: Offer): string | null {
  const { operations, input_modalities: modalities } = offer.spec;
  const served = [operations ?? OPERATIONS, PROVIDER_CODECS[offer.provider.dialect].operations];
  if (!served.every((list) => list.includes(request.operation)))
    return `does not serve ${request.operation} calls`;
  const unread = request.modalities.find((modality) => modalities && !modalities.includes(modality));
  if (unread) return `does not take ${unread} input`;
  const { outputLimit } = request.size;
  if (outputLimit !== null && outputLimit > offer.maxOutputTokens) {
    return `max_tokens is above its limit of ${offer.maxOutputTokens}`;
  }
  const lacking = unsupportedParameters(request, offer);
  // Without its tools a model would answer as if it had none, which is worse than no answer.
  const essential = lacking.find((name) => name === "tools" || request.essential?.includes(name));
  if (essential) return `does not support ${essential}`;
  return requiredButLacking(request, lacking);
}

function unwanted({ preferences }: ModelRequest, { provider, spec }: Offer): string | null {
  const { only, ignore, order, quantizations } = preferences;
  if (only?.length && indexIn(only, provider) < 0) return "not in provider.only";
  if (ignore && indexIn(ignore, provider) >= 0) return "in provider.ignore";
  if (preferences.allow_fallbacks === false && order?.length && indexIn(order, provider) < 0) {
    return "not in provider.order, and provider.allow_fallbacks is false";
  }
  if (preferences.zdr && !provider.zdr) return "may retain data, and provider.zdr is set";
  if (preferences.data_collection === "deny" && provider.data_collection !== "deny" && !provider.zdr) {
    return 'may collect data, and provider.data_collection is "deny"';
  }
  const undisclosed = preferences.disclosure && aboveCeiling(preferences.disclosure, provider.disclosure);
  if (undisclosed) return undisclosed;
  const quantization = spec.quantization ?? "unknown";
  if (quantizations?.length && !quantizations.includes(quantization)) {
    return `its quantization (${quantization}) is not in provider.quantizations`;
  }
  return null;
}

function overMaxPrice(request: ModelRequest, offer: Offer): string | null {
  const most = request.preferences.max_price;
  if (!most) return null;
  const { promptTokens } = ceilingAt(request, offer);
  const reachable = offer.rates.filter((rates) => promptTokens > rates.abovePromptTokens);
  for (const unit of ["prompt", "completion", "request", "image"] as const) {
    const limit = most[unit];
    const units = unit === "prompt" || unit === "completion" ? MILLION : 1n;
    if (typeof limit === "bigint" && reachable.some((rates) => rates[unit] * units > limit)) {
      return `its ${unit} price is above provider.max_price`;
    }
  }
  return null;
}
