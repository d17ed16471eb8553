import { type Problem, WaybillError } from "../../core/errors.ts";
import { formatUsd, type Pico } from "../../core/money/pico.ts";

/** An answer that a guardrail stopped. Its provider did no wrong and bills for it, so it is charged. */
export interface Withheld {
  kind: "withheld";
  code: "guardrail_blocked";
  problem: Problem;
}

/** Any other error is thrown again. */
export function asWithheld(error: unknown): Withheld {
  if (!(error instanceof WaybillError) || error.problem.type !== "guardrail_blocked") throw error;
  return { kind: "withheld", code: "guardrail_blocked", problem: error.problem };
}

export function withheldProblem({ problem }: Withheld, callId: string, costPico: Pico): Problem {
  return {
    ...problem,
    billing: `You were charged $${formatUsd(costPico)} for what the model wrote.`,
    metadata: { ...problem.metadata, generation_id: callId },
  };
}
