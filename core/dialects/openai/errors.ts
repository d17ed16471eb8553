import * as z from "zod";
import { RULING_FIELDS } from "../../agents/reasons.ts";
import { codeForStatus, type Failure, failure } from "../../calls/attempt.ts";
import { ERROR_STATUS, type Problem } from "../../errors.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn, parseObject } from "../../json/types.ts";
import type { ErrorStyle } from "../codec.ts";
import { errorMessage } from "../reading.ts";

/** OpenAI's shapes are served under `/v1`, and OpenRouter's variant of them under `/api/v1`. */
export type Flavour = "openai" | "openrouter";

export function writeError(problem: Problem, message: string, flavour: Flavour): JsonObject {
  return {
    type: problem.type,
    code: flavour === "openrouter" ? ERROR_STATUS[problem.type] : (problem.code ?? problem.type),
    message,
    param: problem.param ?? null,
    metadata: problem.metadata,
    ...problem.ruling,
  };
}

const ErrorReply = z.object({
  error: z.object({
    type: z.enum(Object.keys(ERROR_STATUS)),
    code: z.union([z.int(), z.string()]).describe("A string under /v1; the HTTP status elsewhere."),
    message: z.string(),
    param: z.string().nullable(),
    metadata: z.looseObject({}).optional(),
    ...RULING_FIELDS,
  }),
});

export function openAiErrors(flavour: Flavour): ErrorStyle {
  return {
    schema: ErrorReply,
    write: (problem) => ({
      status: ERROR_STATUS[problem.type],
      body: JSON.stringify({ error: writeError(problem, problem.message, flavour) }),
    }),
  };
}

export function readError(status: number, text: string): Failure {
  const detail = detailOf(parseObject(text) ?? {});
  // OpenAI reports the operator's empty account as a 429, which a caller would wait out in vain.
  return failure(detail.code === "insufficient_quota" ? "out_of_credit" : codeForStatus(status), detail);
}

/** The error in a reply or chunk that came under status 200, if there is one. */
export function errorIn(payload: JsonObject): Failure | null {
  if (!payload.error && payload.object !== "error") return null;
  const status = objectOrEmpty(payload.error).code ?? payload.code;
  return failure(status === 429 ? "rate_limited" : "error_in_reply", detailOf(payload));
}

/** OpenAI nests the error, Ollama's is a string, vLLM's is the body itself, and FastAPI's is `detail`. */
export function detailOf(body: JsonObject): NonNullable<Failure["detail"]> {
  const error = { ...body, ...objectOrEmpty(body.error) };
  const words = [error.message, error.error, error.detail, objectsIn(error.detail)[0]?.msg];
  return {
    message: words.map(errorMessage).find(Boolean),
    code: nonEmptyString(error.code)?.slice(0, 100),
    param: nonEmptyString(error.param)?.slice(0, 200),
  };
}
