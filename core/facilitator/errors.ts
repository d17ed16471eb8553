import * as z from "zod";
import type { ErrorStyle } from "../dialects/codec.ts";
import { ERROR_STATUS, type Problem } from "../errors.ts";

function reasonOf({ type, param = "" }: Problem, step: "verify" | "settle"): string {
  if (ERROR_STATUS[type] >= 500) return `unexpected_${step}_error`;
  if (type === "rate_limited" || type === "not_found") return type;
  if (param.endsWith("x402Version")) return "invalid_x402_version";
  return param.startsWith("paymentRequirements") ? "invalid_payment_requirements" : "invalid_payload";
}

/** x402's clients look for its own fields in an error too. */
function styleOf<Fields extends z.ZodObject>(
  fields: Fields,
  fieldsOf: (problem: Problem) => z.input<Fields>,
): ErrorStyle {
  return {
    schema: fields.extend({ error: z.object({ type: z.string(), message: z.string() }) }),
    write(problem) {
      const { type, message } = problem;
      return {
        status: ERROR_STATUS[type],
        body: JSON.stringify({ ...fieldsOf(problem), error: { type, message } }),
      };
    },
  };
}

export const verifyErrors = styleOf(
  z.object({ isValid: z.boolean(), invalidReason: z.string(), invalidMessage: z.string() }),
  (problem) => ({
    isValid: false,
    invalidReason: reasonOf(problem, "verify"),
    invalidMessage: problem.message,
  }),
);

export const settleErrors = styleOf(
  z.object({
    success: z.boolean(),
    errorReason: z.string(),
    errorMessage: z.string(),
    transaction: z.string(),
    network: z.string(),
  }),
  (problem) => ({
    success: false,
    errorReason: reasonOf(problem, "settle"),
    errorMessage: problem.message,
    transaction: "",
    network: "",
  }),
);
