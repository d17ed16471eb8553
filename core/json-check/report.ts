import * as z from "zod";
import { CHECK_RESULTS } from "../calls/generation.ts";
import { Leg } from "../compose/leg.ts";
import { type Finding, MAX_FAULTS, UNCHECKED } from "./check.ts";

const Faults = z
  .array(z.object({ path: z.string().describe("A JSON Pointer into the answer."), message: z.string() }))
  .describe(`The first ${MAX_FAULTS}.`);

/** It is a part of the reply, so the receipt covers it. */
export const Report = z.object({
  result: z.enum(CHECK_RESULTS).describe("For the answer in this reply."),
  errors: Faults,
  reason: z.enum(UNCHECKED).optional().describe("Why it is unchecked."),
  repaired: Leg.extend({ errors: Faults })
    .optional()
    .describe("If this reply is a repair: the call before it, which was charged too."),
  cost_pico: z.string().describe("What this call and that one were charged together, in 1e-12 USD."),
});
export type Report = z.infer<typeof Report>;

export function reportOf(finding: Finding, costPico: bigint, repaired?: Report["repaired"]): Report {
  return {
    result: finding.result,
    errors: finding.result === "invalid" ? finding.faults : [],
    reason: finding.result === "unchecked" ? finding.reason : undefined,
    repaired,
    cost_pico: String(costPico + BigInt(repaired?.cost_pico ?? 0)),
  };
}
