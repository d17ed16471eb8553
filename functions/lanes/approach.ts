import { fail } from "../../core/errors.ts";
import { type Approach, type Arrival, readLane } from "../../core/lanes/lanes.ts";
import type { HeaderGrant } from "../route.ts";

export const LANE: HeaderGrant = {
  names: ["x-waybill-lane"],
  class: "setting",
  use: "The least privacy that the call may have: public, attested or unlinkable.",
  kept: "The lane, in generations and in the receipt.",
};

const LABELS = ["X-Waybill-Project", "X-Waybill-Decision-Tag"];

export function approachOf(headers: Record<string, string>, arrival: Arrival): Approach {
  const labels = LABELS.filter((name) => name.toLowerCase() in headers);
  return { lane: readLane(headers["x-waybill-lane"]), arrival, labels };
}

export const PUBLIC_LANE_ONLY: HeaderGrant = {
  ...LANE,
  use: "Anything but public is refused.",
  kept: "Nothing.",
};

/** For work that runs later, which would otherwise go out on a lower lane than was asked for. */
export function refusePrivateLane(headers: Record<string, string>, reason: string): void {
  if ((readLane(headers["x-waybill-lane"]) ?? "public") === "public") return;
  fail("unsupported_request", `X-Waybill-Lane: ${reason}`, { param: "X-Waybill-Lane" });
}
