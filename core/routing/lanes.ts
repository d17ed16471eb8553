import { fail } from "../errors.ts";
import { quoted } from "../text.ts";

/** A lane is the least privacy that a caller accepts, so a call is never served on a lower one. */
export function checkLane(lane: string | undefined): void {
  if (lane === undefined || lane.toLowerCase() === "public") return;
  const message = `X-Waybill-Lane: this gateway has no lane ${quoted(lane)}, only "public". Leave the header out if that will do.`;
  fail("unsupported_request", message, { param: "X-Waybill-Lane" });
}
