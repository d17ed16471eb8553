import type { Generation, Source } from "../../core/calls/generation.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import { WINDOW_MS } from "../../core/status/incidents.ts";
import { edgeOf } from "../../core/status/latency.ts";
import { type CallOutcome, outcomeOfServed, surfaceOf } from "../../core/status/outcomes.ts";
import { SECOND_MS } from "../../core/time.ts";
import { addTallies, type Tally } from "../../db/queries/status.ts";
import type { Context } from "../context.ts";

// An isolate counts its calls in memory, and the first of them stays behind to write them all. A call
// on a private lane is never counted: an exact count would undo the noise on those that are published.

/** The platform gives background work 30 seconds after its reply. */
const WRITE_DELAY_MS = 20 * SECOND_MS;
/** While Postgres is down. Past this, only the kinds already held are counted. */
const MAX_TALLIES = 20_000;

const NOTHING = {
  provider: "",
  edgeMs: 0,
  calls: 1,
  latencyMs: 0,
  inputTokens: 0,
  outputTokens: 0,
  costPico: 0n,
};

let tallies = new Map<string, Tally>();
let writeAt = 0;

interface Counted {
  ctx: Context;
  request: ModelRequest;
  source?: Source;
}

/** `latencyMs` runs from the call's start to its first token, or to the whole of a reply that is not a stream. */
export function countServed(call: Counted, generation: Generation, latencyMs: number): void {
  const { model, provider, usage, costPico } = generation;
  const outcome = outcomeOfServed(generation);
  const timing = outcome === "served" && { edgeMs: edgeOf(latencyMs), latencyMs };
  const use = { inputTokens: usage.prompt, outputTokens: usage.completion, costPico };
  count(call, { ...NOTHING, model, provider: provider ?? "", outcome, ...timing, ...use });
}

/** `model` is the catalogue's id, and never the caller's text. */
export function countUnserved(call: Counted, outcome: CallOutcome, model = ""): void {
  count(call, { ...NOTHING, model, outcome });
}

function count({ ctx, request, source }: Counted, one: Omit<Tally, "window" | "surface">): void {
  if (request.lane) return;
  const now = Date.now();
  add({ ...one, window: now - (now % WINDOW_MS), surface: surfaceOf(request, source?.id) });
  if (now < writeAt) return;
  writeAt = now + WRITE_DELAY_MS;
  ctx.background(
    "status_counts",
    scheduler.wait(WRITE_DELAY_MS).then(() => writeCounts(ctx)),
  );
}

function add(tally: Tally): void {
  const key = `${tally.window} ${tally.surface} ${tally.outcome} ${tally.edgeMs} ${tally.provider} ${tally.model}`;
  const sum = tallies.get(key);
  if (!sum && tallies.size < MAX_TALLIES) tallies.set(key, tally);
  if (!sum) return;
  sum.calls += tally.calls;
  sum.latencyMs += tally.latencyMs;
  sum.inputTokens += tally.inputTokens;
  sum.outputTokens += tally.outputTokens;
  sum.costPico += tally.costPico;
}

export function hasUnwrittenCounts(): boolean {
  return tallies.size > 0;
}

/** What cannot be written is kept for the next time. */
export async function writeCounts(ctx: Context): Promise<void> {
  const taken = [...tallies.values()];
  if (taken.length === 0) return;
  tallies = new Map();
  try {
    await addTallies(ctx.db, taken);
  } catch (error) {
    for (const tally of taken) add(tally);
    throw error;
  }
}
