import { type Api, isNotFound, publicApi } from "../../api/client.ts";
import { messageOf } from "../../ui/load.tsx";
import type { Call } from "../history/shapes.ts";
import type { Exchange, Finding } from "./check.ts";

/** The gateway sees that a caller has left only when it next writes, which can take some seconds. */
const WAITS_MS = [200, 400, 800, 1000, 1000, 1000, 2000, 2000, 4000, 8000];

export const FREE: Finding = { mark: "free", costPico: "0", steps: [] };

const unknown = (says: string): Finding => ({ mark: "unknown", steps: [{ status: "not_proved", says }] });

/** Finds what a call cost, and checks its receipt as far as it can. It never throws. */
export async function settle(
  api: Api,
  { receiptId, receipt: known }: Pick<Call, "receiptId" | "receipt">,
  exchange?: Exchange,
): Promise<Finding> {
  if (!receiptId)
    return unknown("Whether it was charged: no answer arrived. The console's activity lists every charge.");
  let receipt = known;
  try {
    receipt ??= await awaitReceipt(api, receiptId);
    if (!receipt) return FREE;
    const [{ checkCall }, keys] = await Promise.all([
      import("./check.ts"),
      publicApi("GET /.well-known/jwks.json"),
    ]);
    return await checkCall(receiptId, receipt, keys, exchange);
  } catch (error) {
    return { ...unknown(`The receipt could not be checked. ${messageOf(error)}`), receipt };
  }
}

/** Null if no provider served the call, which is then free. */
async function awaitReceipt(api: Api, id: string): Promise<string | null> {
  for (const ms of WAITS_MS) {
    await new Promise((resolve) => setTimeout(resolve, ms));
    const record = await api("GET /api/v1/generation", { query: { id } }).catch((error) => {
      if (!isNotFound(error)) throw error;
    });
    if (record?.data.provider_name === null) return null;
    if (record) return (await api("GET /api/v1/receipts/{id}", { params: { id } })).data.receipt;
  }
  throw new Error("The gateway has no record of the call yet.");
}
