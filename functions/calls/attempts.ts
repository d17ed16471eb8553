import * as z from "zod";
import { ATTEMPT_CODES, type Attempt } from "../../core/calls/attempt.ts";

export const Attempts = z.array(
  z.object({
    provider: z.string(),
    model: z.string(),
    byok: z.string().optional().describe("The id of your own provider key, if it was made with one."),
    code: z.enum(ATTEMPT_CODES),
    status: z.int().nullable(),
    duration_ms: z.int(),
  }),
);

export function presentAttempts(attempts: Attempt[]): z.input<typeof Attempts> {
  return attempts.map(({ durationMs, ...attempt }) => ({ ...attempt, duration_ms: durationMs }));
}
