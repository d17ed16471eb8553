import { openAiClient } from "../../core/dialects/openai/client.ts";
import { WaybillError } from "../../core/errors.ts";
import { packReply, packWithheld } from "../../core/schedules/reply.ts";
import { keepReply } from "../../db/queries/schedules.ts";
import { withCeiling } from "../calls/ceiling.ts";
import type { SignedReply } from "../calls/keeper.ts";
import { keyPayer } from "../calls/payer.ts";
import { runCall } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import { type OpenSchedule, sealColumn } from "./store.ts";

const client = openAiClient("chat", "openai");

/** Makes a run's model call. If this returns, the reply is kept and the charge has committed. */
export async function callModel(ctx: Context, open: OpenSchedule, runId: string, signal: AbortSignal) {
  const { schedule, prompt, sealer } = open;
  const payer = withCeiling(keyPayer(ctx, schedule), schedule.maxCostPico, "the schedule's max_cost_usd");
  const source = { id: schedule.id, discountBps: 0 };

  const send = async (maxTokens: number | null) => {
    const messages = [{ role: "user", content: prompt }];
    const request = JSON.stringify({ model: schedule.model, messages, max_tokens: maxTokens ?? undefined });
    const keep = async ({ headers, body, receipt, costPico, refusal }: SignedReply) => {
      const sent = { salt: headers["x-receipt-salt"] ?? "", maxTokens };
      const packed = refusal ? packWithheld(sent) : packReply(body, sent);
      const kept = { sealedReply: sealColumn(sealer, runId, packed), receipt, costPico };
      if (!(await keepReply(ctx.db, runId, kept))) throw new Error("the run has ended");
    };
    const body = new TextEncoder().encode(request);
    await runCall(ctx, { client, body, payer, signal, source, keeper: { callId: runId, keep } });
  };

  await send(schedule.maxTokens).catch((error) => {
    const isOverCeiling = error instanceof WaybillError && error.problem.type === "cost_ceiling_exceeded";
    const fitting = isOverCeiling && error.problem.metadata?.max_tokens;
    if (schedule.maxTokens !== null || typeof fitting !== "number") throw error;
    // The refusal came before any hold, so the call's id is still unused.
    return send(fitting);
  });
}
