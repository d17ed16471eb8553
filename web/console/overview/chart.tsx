import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { sumPico } from "../../../core/money/pico.ts";
import { shortDay } from "../../ui/days.ts";
import { exactUsd, usd } from "../../ui/format.ts";
import { Failure, useLoad } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { type Column, Table } from "../../ui/table.tsx";
import { type Insights, type Split, seriesOf } from "./series.ts";

/** The legend has the whole period's spend, or that of the day under the pointer. */
export function SpendChart({ insights, split }: { insights: Insights; split: Split }) {
  const days = insights.by_day.map(({ day }) => day);
  const series = useMemo(() => seriesOf(insights, split), [insights, split]);
  const [pointed, setPointed] = useState<number | null>(null);
  const place = useRef<HTMLDivElement>(null);
  const library = useLoad(() => import("./plot.ts"));
  useEffect(() => {
    if (place.current) return library.value?.plot(place.current, days, series, setPointed);
  }, [series, library.value]);

  const day = pointed === null ? undefined : days[pointed];
  const period = `${shortDay(insights.from)} to ${shortDay(insights.to)}`;
  return (
    <div class="card overview-chart">
      {library.error !== undefined && (
        <Failure error="The chart could not be loaded. Its figures are in the table below." />
      )}
      <div
        ref={place}
        class="overview-plot"
        role="img"
        aria-label={`Daily spend, ${period}. The table below has its figures.`}
      />
      <ul class="overview-legend" aria-label="Legend">
        <li class="faint">{day ? shortDay(day) : period}</li>
        {series.map(({ name, picos, colour }) => (
          <li key={colour}>
            <i style={{ background: `var(${colour})` }} />
            <span>{name}</span>
            <strong>{usd(pointed === null ? sumPico(picos) : (picos[pointed] ?? 0n))}</strong>
          </li>
        ))}
      </ul>
      <details class="overview-figures">
        <summary>Show as a table</summary>
        <Figures insights={insights} split={split} />
      </details>
    </div>
  );
}

function Figures({ insights, split }: { insights: Insights; split: Split }) {
  const rows = insights.by_day.map((row, index) => ({ ...row, index })).filter(({ calls }) => calls > 0);
  const columns: Column<(typeof rows)[number]>[] = [
    {
      title: "Day (UTC)",
      cell: ({ day }) => <a href={hrefOf(["activity"], { from: day, to: day })}>{shortDay(day)}</a>,
    },
    ...seriesOf(insights, split).map(({ name, picos }) => ({
      title: name,
      kind: "number" as const,
      cell: ({ index }: { index: number }) => exactUsd(picos[index] ?? 0n),
    })),
  ];
  return (
    <Table
      label="Spend on each day with calls"
      rows={rows.toReversed()}
      columns={columns}
      keyOf={({ day }) => day}
    />
  );
}
