import { checkIdempotencyKey } from "../../core/idempotency/rules.ts";
import { checkLane } from "../../core/routing/lanes.ts";
import { LANE } from "../calls/model-route.ts";
import type { HeaderGrant } from "../route.ts";

// What the two routes that make a batch have in common.

const IDEMPOTENCY_KEY: HeaderGrant = {
  names: ["idempotency-key"],
  class: "setting",
  use: "Makes a retry of the same request give the first batch, and not a second.",
  kept: "For 24 hours, in batches: digests of it and of the request, keyed with the caller's API key.",
};

export const CREATION_HEADERS = [IDEMPOTENCY_KEY, LANE];

/** Gives the Idempotency-Key, if there is one. */
export function checkHeaders(headers: Record<string, string>): string | undefined {
  checkLane(headers["x-waybill-lane"]);
  const idempotencyKey = headers["idempotency-key"];
  if (idempotencyKey !== undefined) checkIdempotencyKey(idempotencyKey);
  return idempotencyKey;
}

export function created(body: object, isReplay: boolean): Response {
  const headers = { "cache-control": "no-store", ...(isReplay && { "idempotent-replayed": "true" }) };
  return Response.json(body, { headers });
}
