import { SECOND_MS } from "../../core/time.ts";
import { Backlog, type Batch } from "../../core/tracing/backlog.ts";
import type { Collector } from "../../core/tracing/destination.ts";
import { encodeSpan, exportRequest, type Span } from "../../core/tracing/otlp.ts";
import type { Context } from "../context.ts";
import { send } from "../egress.ts";
import { log } from "../log.ts";

/** How long a span waits for others to travel with. */
const GATHER_MS = SECOND_MS;
const TIMEOUT_MS = 5 * SECOND_MS;
const RETRY_MS = SECOND_MS;
/** All of it must fit in the 30 seconds that the platform gives to work after a reply. */
const MAX_RETRY_WAIT_MS = 10 * SECOND_MS;
/** OTLP forbids a retry after any other status. */
const RETRIED = [429, 502, 503, 504];

/** Apart, so that customers' collectors cannot crowd out the operator's. */
const backlogs = { operator: new Backlog(), customer: new Backlog() };
/** The spans that had no room, since that was last logged. */
const crowdedOut = { operator: 0, customer: 0 };

/** Returns at once. I/O belongs to a request, so the one whose span opens a batch stays to send it. */
export function exportSpan(ctx: Context, collector: Collector, span: Span): void {
  const { chosenBy } = collector;
  const added = backlogs[chosenBy].add(JSON.stringify(collector), encodeSpan(span), Date.now());
  if (added.kind === "dropped") crowdedOut[chosenBy]++;
  if (added.kind !== "opened") return;
  const delivery = deliver(ctx, collector, added.batch).finally(() => backlogs[chosenBy].remove(added.batch));
  ctx.background("tracing", delivery);
}

async function deliver({ config }: Context, collector: Collector, batch: Batch): Promise<void> {
  await scheduler.wait(GATHER_MS);
  batch.isClosed = true;
  let answer = await postSpans(config, collector, batch.spans);
  const waitMs = Math.max(answer.retryAfterMs, RETRY_MS * (0.5 + Math.random()));
  if ((answer.status === null || RETRIED.includes(answer.status)) && waitMs <= MAX_RETRY_WAIT_MS) {
    await scheduler.wait(waitMs);
    answer = await postSpans(config, collector, batch.spans);
  }
  const { chosenBy } = collector;
  const spans = crowdedOut[chosenBy] + (answer.isTaken ? 0 : batch.spans.length);
  crowdedOut[chosenBy] = 0;
  if (spans > 0) log("spans_dropped", { collector: chosenBy, status: answer.status, spans });
}

export interface Answer {
  isTaken: boolean;
  /** Null if there was no answer in time, or nothing may be sent there. */
  status: number | null;
  retryAfterMs: number;
}

/** The collector's own words are never read. */
export async function postSpans(
  config: Parameters<typeof send>[0],
  { url, headers, chosenBy }: Collector,
  spans: string[],
  transport = fetch,
): Promise<Answer> {
  try {
    const outbound = {
      url,
      chosenBy,
      headers: { "content-type": "application/json" },
      setHeaders: headers,
      body: exportRequest(spans),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    const response = await send(config, outbound, transport);
    await response.body?.cancel();
    const retryAfterMs = (Number(response.headers.get("retry-after")) || 0) * SECOND_MS;
    return { isTaken: response.ok, status: response.status, retryAfterMs };
  } catch {
    return { isTaken: false, status: null, retryAfterMs: 0 };
  }
}
