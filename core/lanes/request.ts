import { isFresh } from "../attestation/attested.ts";
import type { ModelRequest } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { type Approach, checkUnlinkable, LANES, type Lane, stricter } from "./lanes.ts";

/** Puts a request on the stricter of its header's lane and its body's. */
export function onLane(
  request: ModelRequest,
  approach: Approach,
  payer: { isAnonymous?: boolean },
  now: number,
): ModelRequest {
  const name = stricter(approach.lane, request.preferences.lane);
  if (name === "public") return request;
  if (name === "unlinkable") checkUnlinkable(approach, payer.isAnonymous ?? false);
  return { ...request, lane: { name, askedAt: now } };
}

/** Why an offer is below a request's lane, or null. A later attempt of a long call gives its own time. */
export function belowLane({ lane }: ModelRequest, { attestation }: Offer, now?: number): string | null {
  if (!lane || isFresh(attestation, now ?? lane.askedAt)) return null;
  return `has no attestation from the last 30 minutes, which the ${lane.name} lane needs`;
}

/** The lanes on which any of these offers can serve. */
export function lanesOf(offers: Offer[], now: number): Lane[] {
  return offers.some(({ attestation }) => isFresh(attestation, now)) ? [...LANES] : ["public"];
}
