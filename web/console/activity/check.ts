import { checkReceipt } from "../../../core/proofs/check-receipt.ts";
import { Evidence, RECEIPT_FILE } from "../../../core/proofs/formats.ts";
import { refute, verdictOf } from "../../../core/proofs/report.ts";
import { inShape } from "../../../core/proofs/saved.ts";
import { publicApi } from "../../api/client.ts";
import { gatewayKeys } from "../../api/trust.ts";
import type { Call } from "./calls.ts";

/** The gateway is asked only for evidence. Its own verdict is not used. */
export async function checkCall(call: Call, receipt: string) {
  const [trust, { data }] = await Promise.all([
    gatewayKeys(),
    publicApi("POST /api/v1/receipts/verify", { body: { receipt } }),
  ]);
  const verdict = await verdictOf(async (report) => {
    const evidence = data.evidence ? inShape(Evidence, data.evidence, "The evidence") : undefined;
    const { id, model, provider, cost_pico, tokens } = await checkReceipt(
      receipt,
      { evidence },
      trust,
      report,
    );
    const signed = [id, model, provider, cost_pico, tokens.prompt, tokens.completion];
    const shown = [
      call.id,
      call.model,
      call.provider,
      call.cost_pico,
      call.prompt_tokens,
      call.completion_tokens,
    ];
    if (signed.some((fact, index) => fact !== shown[index]))
      refute(
        "The call, model, provider, tokens or charge on this page are not those that the receipt states.",
      );
    report.proved("The model, provider, tokens and charge on this page are the receipt's.");
  });
  return {
    ...verdict,
    file: { format: RECEIPT_FILE, receipt, claims: data.claims, evidence: data.evidence },
  };
}
