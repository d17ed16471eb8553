import { fail } from "../errors.ts";
import { type Pico, parseUsd } from "../money/pico.ts";

/** The most that a caller lets one call cost. Null if it set no such bound. */
export function readMaxCost(header: string | undefined): Pico | null {
  if (header === undefined) return null;
  const pico = parseUsd(header, "down");
  if (pico !== null && pico >= 0n) return pico;
  const message = "X-Waybill-Max-Cost must be an amount in USD, such as 0.05.";
  return fail("invalid_request", message, { param: "X-Waybill-Max-Cost" });
}
