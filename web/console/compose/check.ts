import { checkReceipt } from "../../../core/proofs/check-receipt.ts";
import { refute, verdictOf } from "../../../core/proofs/report.ts";
import { gatewayKeys } from "../../api/trust.ts";
import type { Leg } from "./tool.ts";

/** Whether each leg's receipt is signed, covers its bytes, and states what the page shows. Null if it has none. */
export async function checkLegs(legs: Leg[]): Promise<(boolean | null)[]> {
  const trust = await gatewayKeys();
  async function check({ receipt, salt, request, response, ...shown }: Leg) {
    if (!receipt) return null;
    const verdict = await verdictOf(async (report) => {
      const claims = await checkReceipt(receipt, salt ? { salt, request, response } : {}, trust, report);
      if ((["id", "model", "provider", "cost_pico"] as const).some((fact) => claims[fact] !== shown[fact]))
        refute("The leg is not the one that its receipt states.");
    });
    return verdict.ok;
  }
  return Promise.all(legs.map(check));
}
