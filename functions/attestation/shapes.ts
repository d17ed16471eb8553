import * as z from "zod";
import { Measurements } from "../../core/attestation/measurements.ts";
import { OUTCOMES } from "../../core/attestation/outcomes.ts";
import { isoTime } from "../../core/time.ts";
import type { CheckRow } from "../../db/queries/attestation.ts";

export const Check = z.object({
  id: z.string(),
  provider: z.string(),
  model: z.string().nullable().describe("The provider's name for a model that has an enclave of its own."),
  checked_at: z.iso.datetime(),
  outcome: z.enum(OUTCOMES),
  reason: z.string().nullable(),
  simulated: z.boolean(),
  measurements: Measurements.nullable().describe(
    "What the hardware signed, in the form of an allow-list's entry.",
  ),
  sha256: z.string().nullable().describe("Of the evidence, if there was any."),
});

export function presentCheck(row: CheckRow): z.input<typeof Check> {
  const { id, providerId, model, checkedAt, outcome, reason, simulated, measurements, sha256 } = row;
  return {
    id,
    provider: providerId,
    model,
    checked_at: isoTime(checkedAt),
    outcome,
    reason,
    simulated,
    measurements,
    sha256,
  };
}
