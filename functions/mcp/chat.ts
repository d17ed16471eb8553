import * as z from "zod";
import { readMaxCost } from "../../core/calls/max-cost.ts";
import { answerIn } from "../../core/compose/leg.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { fail } from "../../core/errors.ts";
import { objectOrEmpty } from "../../core/json/types.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { runCall } from "../../services/calls/pipeline.ts";
import { SharedCeiling } from "../../services/compose/ceiling.ts";
import { ApprovalId } from "../agents/header.ts";
import { Sha256 } from "../agents/shapes.ts";
import { approachOf } from "../lanes/approach.ts";
import { projectOf } from "../projects/header.ts";
import { tool } from "./tool.ts";

const CLIENT = openAiClient("chat", "openai");

const Message = z.strictObject({ role: z.enum(["system", "user", "assistant"]), content: z.string() });

export const chat = tool({
  name: "chat",
  description:
    "Asks a model, and pays for it from this key. Give prompt, messages or both. Set max_tokens: caps are judged by the most that the call could cost. If it is refused with an approval_id, wait with get_approval and send the same arguments again with that id.",
  effect: "charged",
  input: z.strictObject({
    model: z.string().describe("An id from list_models, or a saved route or preset."),
    prompt: z.string().optional().describe("A last message from the user."),
    messages: z.array(Message).optional(),
    max_tokens: z.int().positive().optional(),
    temperature: z.number().optional(),
    approval_id: ApprovalId.optional(),
    decision_tag: Sha256.optional().describe(
      "Signed into the receipt, to link it to an action with that digest.",
    ),
    include_bytes: z.boolean().optional().describe("Also gives what verify_receipt needs to check the text."),
  }),
  output: z.object({
    text: z.string(),
    finish_reason: z.string().nullable(),
    model: z.string(),
    cost_usd: z.string(),
    receipt_id: z.string(),
    receipt: z.string(),
    salt: z.string().optional(),
    request: z.string().optional(),
    response: z.string().optional(),
  }),
  async run(args, { ctx, caller, headers, arrival, signal }) {
    const {
      prompt,
      messages: earlier = [],
      approval_id = null,
      decision_tag,
      include_bytes,
      ...settings
    } = args;
    const messages = prompt === undefined ? earlier : [...earlier, { role: "user", content: prompt }];
    if (messages.length === 0) fail("invalid_request", "Give prompt or messages.");
    const request = JSON.stringify({ ...settings, messages });
    const ceiling = new SharedCeiling(readMaxCost(headers["x-waybill-max-cost"]));
    const reply = await runCall(ctx, {
      client: CLIENT,
      body: new TextEncoder().encode(request),
      payer: ceiling.over(keyPayer(ctx, caller, projectOf(headers))),
      approach: approachOf(headers, arrival),
      waiting: { approvalId: approval_id },
      decisionTag: decision_tag,
      signal,
    });

    const response = await reply.text();
    const json = objectOrEmpty(JSON.parse(response));
    const { text, finishReason } = answerIn(json);
    const header = (name: string) => reply.headers.get(name) ?? "";
    return {
      text,
      finish_reason: finishReason,
      model: String(json.model),
      cost_usd: formatUsd(BigInt(String(objectOrEmpty(json.usage).cost_pico))),
      receipt_id: header("x-receipt-id"),
      receipt: header("x-receipt"),
      ...(include_bytes && { salt: header("x-receipt-salt"), request, response }),
    };
  },
});
