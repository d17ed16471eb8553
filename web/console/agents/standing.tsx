import { Badge, type Tone } from "../../ui/bits.tsx";
import { moment, picoOf, plural, usd } from "../../ui/format.ts";
import { Meter } from "../keys/budget.tsx";
import type { Agent } from "./agent.ts";
import "./agents.css";

const STATES: Record<Agent["state"], [string, Tone]> = {
  stopped: ["Stopped", "bad"],
  disabled: ["Key disabled", "plain"],
  waiting: ["Waiting", "warn"],
  off_hours: ["Off hours", "plain"],
  capped: ["At its cap", "warn"],
  quiet: ["Quiet", "warn"],
  working: ["Working", "good"],
  idle: ["Idle", "info"],
};

const CAUSES: Record<string, string> = {
  owner: "by hand",
  breach: "for breaking a rule",
  "breaker:spend_per_minute_usd": "for spending too fast",
  "breaker:requests_per_minute": "for calling too fast",
  "breaker:denials_per_10_minutes": "for too many denials",
  "breaker:models_per_hour": "for using too many models",
};

export const WINDOWS = { hour: "Last hour", day: "Last 24 hours", week: "Last 7 days" };
export type Window = keyof typeof WINDOWS;

export function State({ of }: { of: Agent }) {
  const [words, tone] = STATES[of.state];
  return <Badge tone={tone}>{words}</Badge>;
}

export function stopInWords({ cause, at, until, reason }: NonNullable<Agent["stop"]>): string {
  const end = until ? `until ${moment(until)}` : "until it is resumed";
  return `Stopped ${CAUSES[cause] ?? "by its rulebook"} on ${moment(at)}, ${end}.${reason ? ` “${reason}”` : ""}`;
}

/** Null for a rulebook without rungs. */
export function rungInWords({ policy, autonomy }: Agent): string | null {
  if (!policy?.autonomy || !autonomy) return null;
  const { rung, multiplier, clean_days } = autonomy;
  return `Rung ${rung} of ${policy.autonomy.rungs.length}: caps × ${multiplier}, after ${plural(clean_days, "clean day")}`;
}

/** What it has spent in a rolling window, against its cap there. */
export function Spend({ of, window }: { of: Agent; window: Window }) {
  const spend = of.spend[window];
  if (!spend) return null;
  const spent = picoOf(spend.spent_usd);
  if (spend.cap_usd === null)
    return (
      <p class="meter">
        {usd(spent)}
        <small>No cap</small>
      </p>
    );
  return (
    <p class="meter">
      <Meter spent={spent} limit={picoOf(spend.cap_usd)} label={`${WINDOWS[window]}, of the cap`} />
    </p>
  );
}
