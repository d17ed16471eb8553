import type { Generation } from "../../core/calls/generation.ts";
import type { ClientCodec } from "../../core/dialects/codec.ts";
import { objectOrEmpty } from "../../core/json/types.ts";
import type { Fault } from "../../core/json-check/check.ts";
import { repairOf } from "../../core/json-check/request.ts";
import { UNATTENDED } from "../../core/lanes/lanes.ts";
import { runCall } from "../calls/pipeline.ts";
import { LegWatch } from "../compose/leg-watch.ts";
import type { Context } from "../context.ts";
import { JsonCheck } from "./json-check.ts";

/** Why a reply that failed its check is not a repair. */
const NOT_REPAIRED = "x-waybill-not-repaired";

/** Runs a chat call. If its body asks for a repair and its answer fails the check, runs one more. */
export async function runChecked(ctx: Context, check: JsonCheck): Promise<Response> {
  const first = await runCall(ctx, check.order);
  if (check.mode !== "repair") return first;
  if (check.request?.stream) return unrepaired(first, "streamed");
  const { answer, finding, generation } = check.outcome ?? {};
  if (!answer || !generation || finding?.result !== "invalid") return first;
  // A second try would stop at the same place.
  if (answer.finishReason !== "stop") return unrepaired(first, answer.finishReason ?? "error");
  if (check.order.signal.aborted) return unrepaired(first, "caller_left");
  return repair(ctx, check, { response: first, generation, answer: answer.text, faults: finding.faults });
}

interface Failed {
  response: Response;
  generation: Generation;
  answer: string;
  faults: Fault[];
}

/**
 * The order keeps the caller's bytes, and the codec adds the two turns. So the reply's receipt covers what the
 * caller sent and what it gets, like any other.
 */
async function repair(
  ctx: Context,
  { unchecked: order, request }: JsonCheck,
  failed: Failed,
): Promise<Response> {
  const { response, generation, answer, faults } = failed;
  const { schema } = objectOrEmpty(objectOrEmpty(request?.body.response_format).json_schema);
  const provider = generation.provider ?? "";
  const client: ClientCodec = {
    ...order.client,
    parse: (json, headers) =>
      order.client.parse(repairOf(objectOrEmpty(json), { answer, faults, provider }, schema), headers),
  };
  const approach = { ...(order.approach ?? UNATTENDED), lane: generation.lane };
  const watch = new LegWatch("repair", generation.id);
  const text = await response.text();
  const repaired = {
    ...LegWatch.charged("answer", generation, response.headers),
    response: text,
    errors: faults,
  };
  const second = new JsonCheck(
    { ...order, client, approach, waiting: undefined, payer: watch.over(order.payer) },
    true,
    repaired,
  );
  try {
    return await runCall(ctx, second.order);
  } catch (error) {
    // The first answer has been paid for, and an error would make an SDK pay for it again.
    const { id, billing, error: fault } = watch.failed(error);
    const reply = unrepaired(new Response(text, response), fault?.type ?? "internal_error");
    if (billing !== "not_charged") reply.headers.set("x-waybill-repair-charge", `${billing}; id=${id}`);
    return reply;
  }
}

function unrepaired(response: Response, reason: string): Response {
  response.headers.set(NOT_REPAIRED, reason);
  return response;
}
