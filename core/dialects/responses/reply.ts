import { type Failure, failure } from "../../calls/attempt.ts";
import { objectsIn, parseObject } from "../../json/types.ts";
import type { Reading, WholeReply } from "../codec.ts";
import { isAnswer, unparsedReply } from "../reading.ts";
import { failureIn } from "./errors.ts";
import { itemBytes, noteFinish, repairItem } from "./output.ts";
import { readUsage } from "./usage.ts";

export function readReply(text: string, { callId, request, meter }: Reading): WholeReply | Failure {
  const given = parseObject(text);
  if (!given) return unparsedReply(text);
  if (given.error || given.status === "failed") return failureIn(given);
  // The body parsed, so it was not cut short: a missing status is only an omission.
  const status = given.status || "completed";
  if (status !== "completed" && status !== "incomplete") return failure("truncated");

  const output = objectsIn(given.output).map((item, index) =>
    repairItem(item, { callId, index, status: "completed" }),
  );
  const body = { ...given, status, output };
  for (const item of output) meter.countOutput(itemBytes(item));
  meter.report(readUsage(body));
  noteFinish(body, meter);
  return isAnswer(meter, request) ? { kind: "reply", body } : failure("empty_reply");
}
