import * as z from "zod";
import { RULING_FIELDS } from "../../agents/reasons.ts";
import { codeForStatus, type Failure, failure } from "../../calls/attempt.ts";
import { ERROR_STATUS, type Problem } from "../../errors.ts";
import { isObject, type JsonObject, nonEmptyString, objectOrEmpty, parseObject } from "../../json/types.ts";
import type { ErrorStyle } from "../codec.ts";
import { errorMessage } from "../reading.ts";

const TYPES = new Map([
  [401, "authentication_error"],
  [402, "billing_error"],
  [403, "permission_error"],
  [404, "not_found_error"],
  [413, "request_too_large"],
  [429, "rate_limit_error"],
  [504, "timeout_error"],
]);

const OTHERS_TOO_LONG =
  /maximum (context|prompt) length|exceeds? the (available )?context|context (length|window) exceeded|input token count.{0,40} exceeds|reduce the length of the messages/i;

const NO_CREDIT =
  /^(Your credit balance is too low|You have reached your specified (workspace )?API usage limits)/;

const ErrorReply = z.object({
  type: z.literal("error"),
  error: z.looseObject({
    type: z.string().describe("Anthropic's, such as invalid_request_error."),
    code: z
      .enum(Object.keys(ERROR_STATUS))
      .optional()
      .describe("Absent from an Anthropic provider's own error."),
    message: z.string(),
    param: z.string().optional(),
    metadata: z.looseObject({}).optional(),
    ...RULING_FIELDS,
  }),
  request_id: z.string().nullish(),
});

export const anthropicErrors: ErrorStyle = {
  schema: ErrorReply,
  write: (problem) =>
    providersOwn(problem) ?? { status: statusOf(problem), body: JSON.stringify(writeError(problem)) },
};

/** For a stream whose status has been sent. */
export function errorEvent(problem: Problem): JsonObject {
  const own = parseObject(providersOwn(problem)?.body ?? "");
  return own ? { ...own, type: "error" } : writeError(problem);
}

/** Clients recover by Anthropic's wording. A page from a proxy in front of it is no use to them. */
function providersOwn({ upstream }: Problem): Problem["upstream"] {
  return upstream?.dialect === "anthropic" && isObject(parseObject(upstream.body)?.error)
    ? upstream
    : undefined;
}

/** Claude Code shows words of its own for a 404, which would hide why no provider can take the request. */
function statusOf({ type }: Problem): number {
  return type === "no_eligible_provider" ? 400 : ERROR_STATUS[type];
}

function writeError(problem: Problem): JsonObject {
  const { type: code, message, param, metadata } = problem;
  const status = statusOf(problem);
  const type = TYPES.get(status) ?? (status < 500 ? "invalid_request_error" : "api_error");
  return {
    type: "error",
    error: { type, code, message: recoveryWords(problem) + message, param, metadata, ...problem.ruling },
    request_id: metadata?.generation_id ?? null,
  };
}

/** Claude Code shortens its conversation or lowers its limit on Anthropic's own words, and gives up on any others. */
function recoveryWords(problem: Problem): string {
  if (isTooLong(problem)) return "prompt is too long. ";
  const { asked, most = 0 } = problem.outputTokens ?? {};
  if (!asked || most <= 0 || asked <= most) return "";
  return `max_tokens: ${asked} > ${most}, which is the maximum allowed number of output tokens for this model. `;
}

function isTooLong({ type, code, message }: Problem): boolean {
  return (
    type === "provider_rejected" && (code === "context_length_exceeded" || OTHERS_TOO_LONG.test(message))
  );
}

export function readError(status: number, text: string): Failure {
  const body = parseObject(text) ?? {};
  return failure(
    isOutOfCredit(objectOrEmpty(body.error)) ? "out_of_credit" : codeForStatus(status),
    detailOf(body),
  );
}

/** The error in a reply or an event that came under status 200, if there is one. */
export function errorIn(payload: JsonObject): Failure | null {
  if (payload.type !== "error" && !payload.error) return null;
  const error = objectOrEmpty(payload.error);
  const usual = error.type === "rate_limit_error" ? "rate_limited" : "error_in_reply";
  return failure(isOutOfCredit(error) ? "out_of_credit" : usual, detailOf(payload));
}

/** Anthropic reports the operator's empty account as a 400, and a spending limit as a 400 or a 429. */
function isOutOfCredit({ type, message, details }: JsonObject): boolean {
  const words = nonEmptyString(message) ?? "";
  // A complaint about a field begins with its name and a colon, and a caller chooses that name.
  if (NO_CREDIT.test(words) && !words.includes(": ")) return true;
  const code = nonEmptyString(objectOrEmpty(details).error_code) ?? "";
  return type === "billing_error" || code.endsWith("spend_limit_reached");
}

/** Bedrock's message is not nested. */
function detailOf(body: JsonObject): NonNullable<Failure["detail"]> {
  const message = errorMessage(objectOrEmpty(body.error).message ?? body.message);
  const isOverContext = /^(prompt is too long|input is too long|input length and .max_tokens. exceed)/i.test(
    message ?? "",
  );
  return { message, code: isOverContext ? "context_length_exceeded" : undefined };
}
