import { setTimeout as sleep } from "node:timers/promises";
import { startOfDay } from "../../core/activity/days.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../core/time.ts";

/** The start of the UTC day in which a file's tests will all run. Just before midnight, it waits for the next. */
export async function steadyDay() {
  const leftMs = DAY_MS - (Date.now() % DAY_MS);
  if (leftMs < 4 * MINUTE_MS) await sleep(leftMs + SECOND_MS);
  return startOfDay(Date.now());
}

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
