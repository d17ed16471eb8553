import { batchId, CLIENTS, haltOf, inputsUntil } from "../../core/batches/batch.ts";
import { bytesOf } from "../../core/batches/lines.ts";
import { failedLine, type Heading, haltedLine, servedLine } from "../../core/batches/results.ts";
import { MAX_TRIES, verdictOn } from "../../core/batches/setbacks.ts";
import type { ClientCodec } from "../../core/dialects/codec.ts";
import { type Problem, WaybillError } from "../../core/errors.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { objectOrEmpty } from "../../core/json/types.ts";
import type { Pico } from "../../core/money/pico.ts";
import { isOnlyCrowdedOut } from "../../services/batches/room.ts";
import { fateOf, newCallId, type SignedReply } from "../../services/calls/keeper.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { runCall } from "../../services/calls/pipeline.ts";
import type { Context } from "../../services/context.ts";
import { describeError, log } from "../../services/log.ts";
import { problemOf } from "../../services/problems.ts";
import type { Contents } from "./contents.ts";
import type { BatchStore, OpenLine } from "./store.ts";

const INTERRUPTED: Problem = {
  type: "internal_error",
  message: `The gateway was interrupted in the last of this line's ${MAX_TRIES} tries. Send it again.`,
};

export interface Workshop {
  ctx: Context;
  store: BatchStore;
  contents: Contents;
}

type Outcome =
  | { kind: "ended"; resultBytes: number }
  /** It is still open, with its `notBefore` set. `wait` is for a cause that other lines would meet too. */
  | { kind: "wait" | "retry" | "crowded_out" };

/** Takes a line one step on. If this throws, what is stored of the line still says how to go on. */
export async function advance(shop: Workshop, line: OpenLine): Promise<Outcome> {
  const { ctx, store, contents } = shop;
  if (line.callId !== null) {
    const fate = await fateOf(ctx, store.batch.accountId, line.callId, true);
    if (fate.kind === "charged")
      return endServed(store, line, fate.costPico, contents.resultBytes(line.number));
    contents.dropResult(line.number);
    // This counts, or a line that brings the object down would run at the operator's cost for a day.
    store.saveLine(Object.assign(line, { callId: null, tries: line.tries + 1 }));
  }
  if (!canReadInputs(shop)) {
    store.endLine(line, {});
    return { kind: "ended", resultBytes: 0 };
  }

  const bytes = bytesOf(contents.file(store.batch.fileBytes), line);
  const custom_id = String(objectOrEmpty(parseJsonBody(bytes)).custom_id);
  const heading = { id: `batch_req_${store.batch.id}_${line.number}`, custom_id, line: line.number };
  const halt = haltOf(store.batch, Date.now());
  if (halt) return endUnserved(shop, line, haltedLine(heading, halt), halt === "batch_expired");
  if (line.tries >= MAX_TRIES) return endUnserved(shop, line, failedLine(heading, INTERRUPTED));
  return call(shop, line, heading, bytes);
}

/** False only if the object has slept past the end of its input's key. */
export function canReadInputs({ store, contents }: Workshop): boolean {
  return contents.hasKeys && Date.now() < inputsUntil(store.batch);
}

async function call(shop: Workshop, line: OpenLine, heading: Heading, body: Uint8Array): Promise<Outcome> {
  const { ctx, store, contents } = shop;
  const { batch } = store;
  const callId = newCallId();
  // It need not be durable yet: nothing is charged before `keep`, which waits for this too.
  store.saveLine(Object.assign(line, { callId }));
  const kept = { costPico: 0n, bytes: 0 };
  const keep = (reply: SignedReply) => {
    const result = servedLine(heading, { ...reply, callId });
    Object.assign(kept, { costPico: reply.costPico, bytes: result.length });
    contents.keepResult(line.number, "output", result);
    return store.durable();
  };
  try {
    await runCall(ctx, {
      client: ofWholeLines(CLIENTS[batch.endpoint ?? "/v1/chat/completions"]),
      body,
      payer: keyPayer(ctx, batch, store.state.project),
      signal: new AbortController().signal,
      keeper: { callId, keep },
      source: { id: batchId(batch.id), discountBps: batch.discountBps },
    });
  } catch (error) {
    const isWithheld = error instanceof WaybillError && error.problem.type === "guardrail_blocked";
    if (kept.bytes > 0 && isWithheld) return endServed(store, line, kept.costPico, kept.bytes);
    // The charge may have committed. The line keeps its call's id, so its next step asks.
    if (kept.bytes > 0) throw error;
    store.saveLine(Object.assign(line, { callId: null }));
    if (!(error instanceof WaybillError))
      log("background_failed", { task: "batch_line", ...describeError(error) });
    return setBack(shop, line, heading, problemOf(error));
  }
  return endServed(store, line, kept.costPico, kept.bytes);
}

/** The call is given the whole line, so that its receipt covers bytes which the sender has in a file. */
function ofWholeLines(client: ClientCodec): ClientCodec {
  return { ...client, parse: (line, headers) => client.parse(objectOrEmpty(line).body, headers) };
}

async function setBack(shop: Workshop, line: OpenLine, heading: Heading, problem: Problem): Promise<Outcome> {
  const { ctx, store } = shop;
  if (await isOnlyCrowdedOut(ctx, { ...store.batch, project: store.state.project }, problem))
    return { kind: "crowded_out" };
  const verdict = verdictOn(problem, line, Date.now());
  if (verdict.kind === "fail") return endUnserved(shop, line, failedLine(heading, problem));
  line[verdict.kind === "wait" ? "waits" : "tries"]++;
  store.saveLine(Object.assign(line, { notBefore: Date.now() + verdict.delayMs }));
  return verdict;
}

function endServed(store: BatchStore, line: OpenLine, costPico: Pico, resultBytes: number): Outcome {
  const { batch } = store;
  store.endLine(line, {
    completed: batch.completed + 1,
    costPico: batch.costPico + costPico,
    outputBytes: batch.outputBytes + resultBytes + 1,
  });
  return { kind: "ended", resultBytes };
}

function endUnserved(
  { store, contents }: Workshop,
  line: OpenLine,
  result: Uint8Array,
  isLate = false,
): Outcome {
  const { batch, wasCutShort } = store.state;
  contents.keepResult(line.number, "errors", result);
  const counts = { failed: batch.failed + 1, errorsBytes: batch.errorsBytes + result.length + 1 };
  store.endLine(line, counts, { wasCutShort: wasCutShort || isLate });
  return { kind: "ended", resultBytes: result.length };
}
