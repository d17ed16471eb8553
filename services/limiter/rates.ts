import { fail } from "../../core/errors.ts";
import { DAY_MS, SECOND_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import { askLimiter, limiterId } from "./client.ts";

/** The most of a limit that one trip takes. What an isolate takes and does not use is lost to the caller. */
const MAX_SHARE = 0.01;

/** A limit that is not an API key's own, which its account counts. */
export interface Rate {
  /** What is limited and who, such as a route and `networkOf` an address. Only a digest leaves the request. */
  of: [scope: string, caller: string];
  rpm: number;
  /** The start of a refusal, such as "This address". */
  who: string;
}

/** This isolate's part of a caller's minute. It saves most trips for a busy caller, and all for one that is refused. */
interface Allowance {
  taken: number;
  left: number;
  isRefused: boolean;
  endsAt: number;
}

const allowances = new Map<string, Allowance>();

/**
 * Runs `prepare` while the request is being counted, and throws if it is over the limit. So `prepare`
 * must be harmless for a refused request; it is skipped once this isolate knows of the refusal.
 */
export async function withinRate<Value>(
  ctx: Context,
  rate: Rate,
  prepare: () => Promise<Value>,
): Promise<Value> {
  const id = await limiterId(ctx, "rate", String(Math.floor(Date.now() / DAY_MS)), ...rate.of);
  const known = allowanceOf(id);
  if (known?.left) {
    known.left--;
    return prepare();
  }
  if (known?.isRefused) refuse(rate, known);
  const [counting, preparing] = [take(ctx, id, rate, known?.taken ?? 0), prepare()];
  await Promise.allSettled([counting, preparing]);
  await counting;
  return preparing;
}

/** Counts a request, and throws if it is over the limit. */
export function countRate(ctx: Context, rate: Rate): Promise<void> {
  return withinRate(ctx, rate, async () => {});
}

/** Counts a request that can be done without. False if it is over the limit, or could not be counted. */
export function hasRoomIn(ctx: Context, rate: Rate): Promise<boolean> {
  return withinRate(ctx, rate, async () => true).catch(() => false);
}

function allowanceOf(id: string): Allowance | undefined {
  const now = Date.now();
  // They end in about the order of their making.
  for (const [oldest, { endsAt }] of allowances) {
    if (endsAt > now) break;
    allowances.delete(oldest);
  }
  if ((allowances.get(id)?.endsAt ?? 0) <= now) allowances.delete(id);
  return allowances.get(id);
}

/** Asks for no more than this isolate has already needed, so a caller that moves between isolates loses little. */
async function take(ctx: Context, id: string, rate: Rate, needed: number): Promise<void> {
  const wanted = Math.max(1, Math.min(needed, Math.floor(rate.rpm * MAX_SHARE)));
  const { granted, lastsMs } = await askLimiter(ctx, "rates", id, (limiter) =>
    limiter.take(id, rate.rpm, wanted),
  );
  const allowance = allowanceOf(id) ?? { taken: 0, left: 0, isRefused: false, endsAt: Date.now() + lastsMs };
  allowances.set(id, allowance);
  allowance.taken += granted;
  allowance.left += granted;
  allowance.isRefused = granted === 0;
  if (allowance.left === 0) refuse(rate, allowance);
  allowance.left--;
}

function refuse({ who, rpm }: Rate, { endsAt }: Allowance): never {
  const seconds = Math.ceil((endsAt - Date.now()) / SECOND_MS);
  const message = `${who} has used up its limit of ${rpm} requests a minute. Try again in ${seconds} s.`;
  return fail("rate_limited", message, { retryAfter: String(seconds) });
}
