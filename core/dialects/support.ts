import type { ModelRequest } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { fail } from "../errors.ts";
import type { JsonObject } from "../json/types.ts";

/** Features that providers bill for outside the token prices. An offer has them only if it says so. */
const SURCHARGED = [
  "plugins",
  "web_search_options",
  "service_tier",
  "server_tools",
  "speed",
  "inference_geo",
  "fallbacks",
  // Some servers prefer these to `max_tokens` and `n`, by which the hold was made.
  "n_predict",
  "max_new_tokens",
  "n_cmpl",
  "best_of",
];

/** Addressed to the gateway. An upstream router would act on them too, at prices that we did not hold for. */
export const GATEWAY_FIELDS = ["provider", "models", "route", "usage", "session_id", "cache"];

/** The parameters in use that an offer does not take. */
export function unsupportedParameters(request: Pick<ModelRequest, "parameters">, offer: Offer): string[] {
  const supported = offer.spec.supported_parameters;
  return request.parameters.filter((name) =>
    supported ? !supported.includes(name) : SURCHARGED.includes(name),
  );
}

/** Refuses what a translation can neither carry nor leave out. An offer in the caller's dialect may still serve. */
export function untranslatable(what: string): never {
  return fail("unsupported_request", `${what} has no counterpart in this provider's dialect.`);
}

/** The fields of a body that are set, and that a codec has not read. */
export function unreadFields(body: JsonObject, read: readonly string[]): string[] {
  return Object.keys(body).filter(
    (field) => body[field] !== null && !read.includes(field) && !GATEWAY_FIELDS.includes(field),
  );
}
