import { concatBytes } from "@noble/hashes/utils.js";
import { writeError } from "../dialects/openai/errors.ts";
import { ERROR_STATUS, type Problem, withBilling } from "../errors.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import type { Halt } from "./batch.ts";

const utf8 = new TextEncoder();

/** Which line a result is for. */
export interface Heading {
  id: string;
  custom_id: string;
  line: number;
}

interface Served {
  callId: string;
  body: Uint8Array;
  receipt: string;
  costPico: Pico;
  headers: Record<string, string>;
  /** Set if a guardrail stopped the answer, which was charged all the same. */
  refusal?: Problem;
}

/** The reply goes in last and byte for byte, so that it can be cut out again and checked against its receipt. */
export function servedLine(
  heading: Heading,
  { callId, body, receipt, costPico, headers, refusal }: Served,
): Uint8Array {
  const line = {
    ...heading,
    error: null,
    cost_usd: formatUsd(costPico),
    receipt,
    receipt_salt: headers["x-receipt-salt"],
    dropped: headers["x-waybill-dropped"],
    response: { status_code: 200, request_id: callId, body: 0 },
  };
  if (refusal) return utf8.encode(JSON.stringify({ ...line, ...failureOf(refusal) }));
  return concatBytes(utf8.encode(JSON.stringify(line).slice(0, -"0}}".length)), body, utf8.encode("}}"));
}

export function failedLine(heading: Heading, problem: Problem): Uint8Array {
  return utf8.encode(JSON.stringify({ ...heading, ...failureOf(problem) }));
}

/** OpenAI's clients look in `response` for a call that failed, and some only in `error`, so it is in both. */
function failureOf(problem: Problem) {
  const message = withBilling(problem);
  const response = {
    status_code: ERROR_STATUS[problem.type],
    request_id: problem.metadata?.generation_id ?? null,
    body: { error: writeError(problem, message, "openai") },
  };
  return { error: { code: problem.type, message }, response };
}

const HALTS: Record<Halt, string> = {
  batch_cancelled: "The batch was cancelled",
  batch_expired: "The batch's 24 hours ended",
  batch_too_large: "The batch's results reached their limit in size",
};

export function haltedLine(heading: Heading, code: Halt): Uint8Array {
  const message = `${HALTS[code]} before this line was served. Send it in another batch. Nothing was charged.`;
  return utf8.encode(JSON.stringify({ ...heading, error: { code, message }, response: null }));
}
