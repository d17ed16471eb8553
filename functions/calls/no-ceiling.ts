import { fail } from "../../core/errors.ts";
import type { HeaderGrant } from "../route.ts";

export const NO_CEILING: HeaderGrant = {
  names: ["x-waybill-max-cost"],
  class: "setting",
  use: "Only its presence is read, and refused, since this route would not keep to it.",
  kept: "Nothing.",
};

/** For a route that spends by rules of its own, which would otherwise cost more than the caller allowed. */
export function refuseCeiling(headers: Record<string, string>, reason: string): void {
  if (!("x-waybill-max-cost" in headers)) return;
  fail("unsupported_request", `X-Waybill-Max-Cost: ${reason}`, { param: "X-Waybill-Max-Cost" });
}
