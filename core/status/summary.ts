import { groupBy } from "../group.ts";
import { DAY_MS, dayOf } from "../time.ts";
import { impactOf } from "./incidents.ts";
import { quantileMs } from "./latency.ts";
import { availabilityOf, SURFACES, type Surface } from "./outcomes.ts";

export const STATUS_DAYS = 90;

interface Counts {
  start: number;
  surface: Surface;
  edgeMs: number;
  served: number;
  failed: number;
}

export function sumOf(rows: Counts[]): { served: number; failed: number } {
  const sum = (name: "served" | "failed") => rows.reduce((total, row) => total + row[name], 0);
  return { served: sum("served"), failed: sum("failed") };
}

/** Ratios and times only: how much a gateway is used is its operator's to tell. */
function figuresOf(rows: Counts[]) {
  const byEdge = [...groupBy(rows, ({ edgeMs }) => edgeMs)].map(([edgeMs, same]) => ({
    edgeMs,
    calls: sumOf(same).served,
  }));
  const availability = availabilityOf(sumOf(rows));
  return {
    // Down, so that only a span without a failure reads as whole.
    availability: availability && Math.floor(availability * 1e5 + 1e-7) / 1e5,
    p50_ms: quantileMs(byEdge, 0.5),
    p95_ms: quantileMs(byEdge, 0.95),
  };
}

export function summarize(days: Counts[], recent: Counts[], firstDay: number) {
  return SURFACES.map((surface) => {
    const isOwn = (row: Counts) => row.surface === surface;
    const [own, lately] = [days.filter(isOwn), recent.filter(isOwn)];
    const byDay = groupBy(own, ({ start }) => start);
    const starts = Array.from({ length: STATUS_DAYS }, (_, index) => firstDay + index * DAY_MS);
    return {
      surface,
      impact: impactOf(sumOf(lately)),
      now: figuresOf(lately),
      overall: figuresOf(own),
      days: starts.map((start) => ({
        day: dayOf(start),
        ...figuresOf(byDay.get(start) ?? []),
      })),
    };
  });
}
