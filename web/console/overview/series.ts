import { sumPico } from "../../../core/money/pico.ts";
import type { DataOf } from "../../api/client.ts";
import { keyName } from "../activity/calls.ts";

export type Insights = DataOf<"GET /api/v1/insights">;

export const SPLITS = { day: "By day", model: "By model", key: "By key" };
export type Split = keyof typeof SPLITS;

/** One colour of a chart: what it cost on each day. */
export interface Series {
  name: string;
  picos: bigint[];
  /** The CSS variable of its colour. */
  colour: string;
}

/** How many of the period's days retention has left. */
export function keptDays({ by_day, kept_from }: Insights): number {
  return by_day.filter(({ day }) => day >= (kept_from ?? "")).length;
}

/** The dearest few, and then the rest as one, so that each day's stack is that day's spend. */
export function seriesOf({ by_day, by_model, by_key }: Insights, split: Split): Series[] {
  const totals = by_day.map(({ cost_pico }) => BigInt(cost_pico));
  if (split === "day") return [{ name: "Spend", picos: totals, colour: "--series-1" }];
  const rows =
    split === "model"
      ? by_model.map((row) => ({ ...row, name: row.model ?? "" }))
      : by_key.map((row) => ({ ...row, name: keyName(row) }));
  const named = rows.flatMap(({ name, daily_pico }, index) =>
    daily_pico ? [{ name, picos: daily_pico.map(BigInt), colour: `--series-${index + 1}` }] : [],
  );
  if (named.length === rows.length) return named;
  const picos = totals.map((total, day) => total - sumPico(named.map((series) => series.picos[day] ?? 0n)));
  return [...named, { name: "All others", picos, colour: "--series-rest" }];
}
