import { codeForStatus, type Failure, failure } from "../../calls/attempt.ts";
import { type JsonObject, objectOrEmpty, objectsIn, parseObject } from "../../json/types.ts";
import { errorMessage } from "../reading.ts";

export function readError(status: number, text: string): Failure {
  // A stream request's error may come as a list of one.
  const body = objectsIn(parseObject(`{"list":${text}}`)?.list)[0] ?? parseObject(text) ?? {};
  return failureOf(objectOrEmpty(body.error), codeForStatus(status));
}

/** The error in a reply or chunk that came under status 200, if there is one. */
export function errorIn({ error }: JsonObject): Failure | null {
  if (!error) return null;
  const fields = objectOrEmpty(error);
  return failureOf(fields, fields.code === 429 ? "rate_limited" : "error_in_reply");
}

function failureOf(error: JsonObject, usual: Failure["code"]): Failure {
  const message = errorMessage(error.message);
  const details = objectsIn(error.details);
  // Google answers 400 to the operator's bad key, region or billing, none of which is the caller's fault.
  if (error.status === "FAILED_PRECONDITION" || details.some(({ reason }) => reason === "API_KEY_INVALID"))
    return failure("unauthorized");
  if (usual === "rate_limited" && /credits are depleted|spending cap/i.test(message ?? ""))
    return failure("out_of_credit");

  const isTooLong = /input token count.{0,40} exceeds/i.test(message ?? "");
  const delay = Number.parseFloat(String(details.find(({ retryDelay }) => retryDelay)?.retryDelay));
  return {
    ...failure(usual, { message, code: isTooLong ? "context_length_exceeded" : undefined }),
    retryAfter: delay >= 0 ? String(Math.ceil(delay)) : undefined,
  };
}
