import { fail, WaybillError } from "../../core/errors.ts";
import type { Answer } from "../accounts/api.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import type { BatchApi } from "./api.ts";

/** Asks a Batch object one question, and throws its refusal. */
export async function askBatch<Value>(
  ctx: Context,
  id: string,
  question: (batch: BatchApi, isRetry: boolean) => Promise<Answer<Value>>,
): Promise<Value> {
  const answer = await withRetries((isRetry) => question(ctx.env.BATCHES.getByName(id), isRetry)).catch(
    (error) => {
      log("object_failed", { object: "Batch", ...describeError(error) });
      const message = "The batch's storage could not be reached. Try again shortly.";
      return fail("batch_unavailable", message, { retryAfter: "1" });
    },
  );
  if (answer.kind === "refused") throw new WaybillError(answer.problem);
  return answer.value;
}
