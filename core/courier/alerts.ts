import { MINUTE_MS } from "../time.ts";
import type { Card } from "./chat.ts";
import { type AlertLimits, msOf } from "./config.ts";
import { IDLE_ALERT_LIFE_MS } from "./limits.ts";

/** However an alert flaps, its thread gets no more notes than this for one investigation. */
const MAX_NOTES = 20;
const REPEAT_NOTE_EVERY_MS = 10 * MINUTE_MS;

const SUPPRESSIONS = {
  cooldown: "repeated within its cooldown",
  rate: "over the limit for a minute",
  concurrency: "too many investigations at once",
  daily_cap: "over the limit for a day",
};
export type Suppression = keyof typeof SUPPRESSIONS;

/** The thread in which an alert was last investigated. */
export interface OpenAlert {
  thread: string;
  investigatedAt: number;
  isResolved: boolean;
  notes: number;
  notedAt: number;
  /** From then on, the alert gets a new thread. */
  endsAt: number;
}

export interface Sighting {
  messageId: string;
  isResolved: boolean;
  canResolve: boolean;
  limits: AlertLimits;
  threadTtlMs: number;
}

interface Investigations {
  running: number;
  lastMinute: number;
  lastDay: number;
}

export type AlertVerdict =
  | { kind: "investigate" | "repeat" | "resolve"; thread: string }
  | { kind: "suppress"; why: Suppression }
  | { kind: "ignore" };

/** What to do about an alert's message, and its thread as it then stands. */
export interface Judgement {
  verdict: AlertVerdict;
  open: OpenAlert | null;
}

export function judgeAlert(
  seen: Sighting,
  known: OpenAlert | null,
  load: Investigations,
  now: number,
): Judgement {
  const open = known && now < known.endsAt ? known : null;
  const isCooling = open && now < open.investigatedAt + msOf(seen.limits.cooldown);
  if (open && (seen.isResolved || isCooling)) return join(seen, open, now);
  if (seen.isResolved) return { verdict: { kind: "ignore" }, open };

  const why = capReached(seen.limits, load);
  if (why) return { verdict: { kind: "suppress", why }, open: open && afterSighting(seen, open, now) };
  const thread = open?.thread ?? seen.messageId;
  const fresh = { thread, investigatedAt: now, notes: 0, notedAt: 0 };
  return { verdict: { kind: "investigate", thread }, open: afterSighting(seen, fresh, now) };
}

function capReached(limits: AlertLimits, load: Investigations): Suppression | null {
  if (load.lastDay >= limits.per_day) return "daily_cap";
  if (load.lastMinute >= limits.per_minute) return "rate";
  return load.running >= limits.concurrent ? "concurrency" : null;
}

function join(seen: Sighting, was: OpenAlert, now: number): Judgement {
  const open = afterSighting(seen, was, now);
  const isNews = seen.isResolved !== was.isResolved;
  const isWorthANote = isNews || (!seen.isResolved && now >= was.notedAt + REPEAT_NOTE_EVERY_MS);
  if (!isWorthANote || was.notes >= MAX_NOTES)
    return { verdict: seen.isResolved ? { kind: "ignore" } : { kind: "suppress", why: "cooldown" }, open };
  return {
    verdict: { kind: seen.isResolved ? "resolve" : "repeat", thread: open.thread },
    open: { ...open, notes: was.notes + 1, notedAt: now },
  };
}

/** A thread stays open while its alert is known to be firing, and otherwise for the cooldown. */
function afterSighting(
  seen: Sighting,
  was: Omit<OpenAlert, "isResolved" | "endsAt">,
  now: number,
): OpenAlert {
  const cooledAt = was.investigatedAt + msOf(seen.limits.cooldown);
  const idleAt = Math.min(now + IDLE_ALERT_LIFE_MS, was.investigatedAt + seen.threadTtlMs);
  const isFiring = seen.canResolve && !seen.isResolved;
  return { ...was, isResolved: seen.isResolved, endsAt: isFiring ? Math.max(idleAt, cooledAt) : cooledAt };
}

export interface Tally {
  name: string;
  why: Suppression;
  alerts: number;
}

const MAX_DIGEST_LINES = 12;

export function digestCard(tallies: Tally[]): Card {
  const sum = (some: Tally[]) => some.reduce((total, { alerts }) => total + alerts, 0);
  const ranked = tallies.toSorted((a, b) => b.alerts - a.alerts || a.name.localeCompare(b.name));
  const [total, rest] = [sum(ranked), sum(ranked.slice(MAX_DIGEST_LINES))];
  const lines = [
    `**Suppressed: ${total} ${total === 1 ? "alert was" : "alerts were"} not investigated.**`,
    ...ranked
      .slice(0, MAX_DIGEST_LINES)
      .map(
        ({ name, why, alerts }) => `- ${alerts} × ${name ? `\`${name}\`` : "other"}: ${SUPPRESSIONS[why]}`,
      ),
    ...(rest > 0 ? [`- ${rest} more`] : []),
  ];
  return { pages: [lines.join("\n")] };
}
