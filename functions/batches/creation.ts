import { checkIdempotencyKey } from "../../core/idempotency/rules.ts";
import { NO_CEILING, refuseCeiling } from "../calls/no-ceiling.ts";
import { PUBLIC_LANE_ONLY, refusePrivateLane } from "../lanes/approach.ts";
import { PROJECT, projectOf } from "../projects/header.ts";
import type { HeaderGrant } from "../route.ts";

// What the two routes that make a batch have in common.

const IDEMPOTENCY_KEY: HeaderGrant = {
  names: ["idempotency-key"],
  class: "setting",
  use: "Makes a retry of the same request give the first batch, and not a second.",
  kept: "For 24 hours, in batches: digests of it and of the request, keyed with the caller's API key.",
};

export const CREATION_HEADERS = [IDEMPOTENCY_KEY, PUBLIC_LANE_ONLY, NO_CEILING, PROJECT];

/** Gives the Idempotency-Key, if there is one. */
export function checkHeaders(headers: Record<string, string>): string | undefined {
  refusePrivateLane(headers, "a batch has no lane of its own. Give each line a provider.lane.");
  refuseCeiling(headers, "a batch has no ceiling of its own. Use a key that has a limit.");
  const idempotencyKey = headers["idempotency-key"];
  if (idempotencyKey !== undefined) checkIdempotencyKey(idempotencyKey);
  return idempotencyKey;
}

export function projectTerm(headers: Record<string, string>): { project?: string } {
  const project = projectOf(headers);
  return project ? { project } : {};
}

export function created(body: object, isReplay: boolean): Response {
  const headers = { "cache-control": "no-store", ...(isReplay && { "idempotent-replayed": "true" }) };
  return Response.json(body, { headers });
}
