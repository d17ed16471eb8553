import { collectorOf, type Tracing } from "../../core/tracing/destination.ts";
import { encodeSpan } from "../../core/tracing/otlp.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { countRate } from "../limiter/rates.ts";
import { type Answer, postSpans } from "./export.ts";

const TESTS_A_MINUTE = 10;

/** Sends one empty span, now. It is free and goes where a customer says, so it is limited. */
export async function tryCollector(ctx: Context, accountId: string, tracing: Tracing): Promise<Answer> {
  const who = "This account, in tests of its collectors,";
  await countRate(ctx, { of: ["tracing", accountId], rpm: TESTS_A_MINUTE, who });
  const now = Date.now();
  const ids = { traceId: randomHex(16), spanId: randomHex(8) };
  const span = encodeSpan({ ...ids, name: "waybill test", startedAt: now, endedAt: now, attributes: {} });
  return postSpans(ctx.config, collectorOf(tracing), [span]);
}
