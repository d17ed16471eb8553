import { fail } from "../errors.ts";
import { quoted } from "../text.ts";

export const PRIVATE_LANES = ["attested", "unlinkable"] as const;
export type PrivateLane = (typeof PRIVATE_LANES)[number];

/** From the least private to the most. A lane is a minimum, so a call is never served on a lower one. */
export const LANES = ["public", ...PRIVATE_LANES] as const;
export type Lane = (typeof LANES)[number];

/** `ohttp` is Oblivious HTTP from anyone but an authenticated relay. */
export type Arrival = "direct" | "ohttp" | "relay" | "onion";

/** All that bears on a call's lane, besides its body. */
export interface Approach {
  /** From `X-Waybill-Lane`. */
  lane?: Lane;
  arrival: Arrival;
  /** The headers that were sent and that could join this call to another. */
  labels: string[];
}

/** A call that no request is waiting for. */
export const UNATTENDED: Approach = { arrival: "direct", labels: [] };

export function readLane(header: string | undefined): Lane | undefined {
  if (header === undefined) return undefined;
  const lane = LANES.find((name) => name === header.toLowerCase());
  const message = `X-Waybill-Lane: there is no lane ${quoted(header)}. Use ${LANES.join(", ")}, or leave it out.`;
  return lane ?? fail("unsupported_request", message, { param: "X-Waybill-Lane" });
}

export function stricter(...lanes: (Lane | null | undefined)[]): Lane {
  return LANES.findLast((lane) => lanes.includes(lane)) ?? "public";
}

/** Refuses a call that lacks anything that the unlinkable lane asks of the caller. It names all of them. */
export function checkUnlinkable({ arrival, labels }: Approach, isAnonymous: boolean): void {
  const faults = [
    !isAnonymous && "it must be paid with blind tokens, and not with an API key",
    arrival !== "relay" &&
      arrival !== "onion" &&
      "it must come through an authenticated relay or the operator's onion service",
    labels.length > 0 && `it must not have ${labels.join(" or ")}, which can join it to other calls`,
  ].filter(Boolean);
  if (faults.length === 0) return;
  const message = `This call cannot take the unlinkable lane: ${faults.join("; ")}. \`waybill proxy\` meets these terms.`;
  fail("lane_refused", message);
}
