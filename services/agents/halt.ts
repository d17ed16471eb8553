import { type Problem, WaybillError } from "../../core/errors.ts";
import type { Call } from "../calls/call.ts";

// A stop must end a stream within five seconds, and nothing can call a Worker, so a stream asks. All do so on
// the same beat of the clock, which lets an isolate's questions for one account share a trip.
const BEAT_MS = 2500;
/** A shorter stream never asks. */
const GRACE_MS = 1500;

/** Ends a stream whose agent is stopped, as if its caller had left. Call the result when the stream has ended. */
export function watchForHalt({ ctx, id, payer, departure }: Call): () => void {
  const { halt } = payer;
  if (!halt) return () => {};
  let timer: ReturnType<typeof setTimeout>;
  const ask = async () => {
    askAfter(BEAT_MS / 2);
    // An account that cannot be reached has not said stop.
    const problem = await halt(id).catch(() => null);
    if (problem) departure.abort(new WaybillError(problem));
  };
  const askAfter = (leastMs: number) => {
    // Other calls' steps may ride on this question's trip, which must not end with the stream.
    timer = setTimeout(
      () => ctx.background("halt", ask()),
      leastMs + BEAT_MS - ((Date.now() + leastMs) % BEAT_MS),
    );
  };
  askAfter(GRACE_MS);
  return () => clearTimeout(timer);
}

export function haltIn({ departure: { signal } }: Call): Problem | null {
  return signal.reason instanceof WaybillError ? signal.reason.problem : null;
}
