import { fail } from "../errors.ts";

/** A caller's own SHA-256, as a receipt states it. Nothing else is taken, since the tag is stored. */
export function readDecisionTag(header: string | undefined): string | undefined {
  if (header === undefined) return undefined;
  const message =
    "X-Waybill-Decision-Tag must be a SHA-256 as 64 hex digits. Hash what you want to be bound to the call.";
  const tag = /^(?:sha256:)?([0-9a-f]{64})$/.exec(header.toLowerCase())?.[1];
  return tag ?? fail("invalid_request", message, { param: "X-Waybill-Decision-Tag" });
}
