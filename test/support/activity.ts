import { NO_USAGE } from "../../core/money/cost.ts";

const ENDINGS = {
  complete: { complete: true, cancelled: false },
  cancelled: { complete: false, cancelled: true },
  broken: { complete: false, cancelled: false },
  unserved: { complete: false, cancelled: false, provider: null, receipt: null, costPico: 0n },
};

/** The journal entry that ends a call. Its receipt states the cost, which is all that reconciliation reads. */
export function entryOf(
  seq,
  { id, at, key, model, provider, lane, outcome, pico, prompt = 0, completion = 0 },
) {
  const claims = Buffer.from(JSON.stringify({ cost_pico: String(pico) })).toString("base64url");
  const generation = {
    id,
    operation: "chat",
    model,
    provider,
    receipt: `unsigned.${claims}.${"x".repeat(800)}`,
    streamed: false,
    finishReason: "stop",
    nativeFinishReason: null,
    usage: { ...NO_USAGE, prompt, completion },
    usageEstimated: false,
    costPico: pico,
    uncoveredPico: 0n,
    providerCostPico: pico,
    byok: null,
    attempts: [
      { provider, model, code: outcome === "unserved" ? "timeout" : "ok", status: 200, durationMs: 840 },
    ],
    firstTokenMs: null,
    durationMs: 850,
    lane,
    ...ENDINGS[outcome],
  };
  const type = outcome === "unserved" ? "hold_released" : "hold_settled";
  return { seq, at, change: { type, keyHash: key, generation } };
}

/** Every item of a list that is paged by cursor. */
export async function readAll(client, path) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const { json, text } = await client.request("GET", `${path}&cursor=${cursor}`);
    if (!json.data) throw new Error(text);
    items.push(...json.data);
    cursor = json.next_cursor;
  }
  return items;
}
