import { picoOf, usd } from "../../ui/format.ts";
import type { Key } from "./key.ts";

const PERIODS = { daily: "today", weekly: "this week", monthly: "this month" };

/** What a key has spent, against its budget if it has one. */
export function Budget({ of: key }: { of: Key }) {
  if (key.limit === null)
    return (
      <>
        {usd(BigInt(key.usage_pico))}
        <small>in all, with no budget</small>
      </>
    );
  const period = key.limit_reset ? (`_${key.limit_reset}` as const) : "";
  const onOwnKeys = key.include_byok_in_limit ? picoOf(key[`byok_usage${period}`]) : 0n;
  const spent = picoOf(key[`usage${period}`]) + onOwnKeys;
  const limit = picoOf(key.limit);
  const percent = spent >= limit ? 100 : Number((100n * spent) / limit);
  return (
    <div class="keys-budget">
      <span>
        {usd(spent)} of {usd(limit)}
      </span>
      <progress class={percent >= 90 ? "bad" : "info"} aria-label="Budget used" max={100} value={percent} />
      <small>{key.limit_reset ? PERIODS[key.limit_reset] : "in all"}</small>
    </div>
  );
}
