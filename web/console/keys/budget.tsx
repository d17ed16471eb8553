import type { Pico } from "../../../core/money/pico.ts";
import { picoOf, usd } from "../../ui/format.ts";
import type { Key } from "./key.ts";

const PERIODS = { daily: "today", weekly: "this week", monthly: "this month" };

/** What a key has spent, against its budget if it has one. */
export function Budget({ of: key }: { of: Key }) {
  if (key.limit === null) return <Spent spent={BigInt(key.usage_pico)} limit={null} reset={null} />;
  const period = key.limit_reset ? (`_${key.limit_reset}` as const) : "";
  const onOwnKeys = key.include_byok_in_limit ? picoOf(key[`byok_usage${period}`]) : 0n;
  const spent = picoOf(key[`usage${period}`]) + onOwnKeys;
  return <Spent spent={spent} limit={picoOf(key.limit)} reset={key.limit_reset} />;
}

function Spent({ spent, limit, reset }: { spent: Pico; limit: Pico | null; reset: Key["limit_reset"] }) {
  const period = reset ? PERIODS[reset] : "in all";
  if (limit === null)
    return (
      <>
        {usd(spent)}
        <small>{period}, with no budget</small>
      </>
    );
  return (
    <div class="meter">
      <Meter spent={spent} limit={limit} label="Budget used" />
      <small>{period}</small>
    </div>
  );
}

/** In figures, and as a bar that turns red near the limit. */
export function Meter({ spent, limit, label }: { spent: Pico; limit: Pico; label: string }) {
  const percent = spent >= limit ? 100 : Number((100n * spent) / limit);
  return (
    <>
      <span>
        {usd(spent)} of {usd(limit)}
      </span>
      <progress class={percent >= 90 ? "bad" : "info"} aria-label={label} max={100} value={percent} />
    </>
  );
}

/** A team's or a project's. */
export function SpentOf(props: {
  of: { spent_pico: string; budget_usd: number | null };
  reset: Key["limit_reset"];
}) {
  const { spent_pico, budget_usd } = props.of;
  return (
    <Spent
      spent={BigInt(spent_pico)}
      limit={budget_usd === null ? null : picoOf(budget_usd)}
      reset={props.reset}
    />
  );
}
