import uPlot from "uplot";
import { sumPico, usdNumber } from "../../../core/money/pico.ts";
import { shortDay } from "../../ui/days.ts";
import { usd } from "../../ui/format.ts";
import type { Series } from "./series.ts";

const WIDEST_BAR_PX = 44;
const AXIS_GAP_PX = 12;

/** Stacked bars that fill `place`, and follow its width and the colour scheme. Gives the function that removes them. */
export function plot(
  place: HTMLElement,
  days: string[],
  series: Series[],
  onPoint: (day: number | null) => void,
): () => void {
  // Each bar is the stack up to its series, and the taller are drawn first.
  const stacks = series.map((_, top) =>
    days.map((_, day) => usdNumber(sumPico(series.slice(0, top + 1).map(({ picos }) => picos[day] ?? 0n)))),
  );
  // Days are counted back from the last, so that it always has a label.
  const last = days.length - 1;
  const paths = uPlot.paths.bars?.({ size: [0.72, WIDEST_BAR_PX] });
  const paint = (variable: string) => () => colourOf(place, variable);
  const { fontSize, fontFamily } = getComputedStyle(place);
  const axis = { font: `${fontSize} ${fontFamily}`, stroke: paint("--faint"), ticks: { show: false } };
  const sizeOf = () => ({ width: place.clientWidth, height: place.clientHeight });

  const options: uPlot.Options = {
    ...sizeOf(),
    padding: [AXIS_GAP_PX, 1.5 * AXIS_GAP_PX, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: [-last - 0.5, 0.5] },
      y: { range: (_chart, _least, most) => [0, most * 1.05 || 1] },
    },
    axes: [
      {
        ...axis,
        size: 2.5 * AXIS_GAP_PX,
        space: 64,
        incrs: [1, 2, 3, 7, 14, 30, 60, 120],
        grid: { show: false },
        values: (_chart, offsets) => offsets.map((offset) => shortDay(days[last + offset] ?? "")),
      },
      {
        ...axis,
        space: 44,
        size: (_chart, labels) =>
          AXIS_GAP_PX + 7.5 * Math.max(0, ...(labels ?? []).map(({ length }) => length)),
        grid: { stroke: paint("--rule"), width: 1 },
        values: (_chart, amounts) => amounts.map((amount) => usd(amount.toPrecision(6))),
      },
    ],
    series: [
      {},
      ...series
        .toReversed()
        .map(({ colour }) => ({ paths, width: 0, fill: paint(colour), points: { show: false } })),
    ],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
  };
  const chart = new uPlot(options, [days.map((_, index) => index - last), ...stacks.toReversed()], place);

  const resizes = new ResizeObserver(() => chart.setSize(sizeOf()));
  resizes.observe(place);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  const repaint = () => chart.redraw();
  scheme.addEventListener("change", repaint);
  return () => {
    resizes.disconnect();
    scheme.removeEventListener("change", repaint);
    chart.destroy();
  };
}

/** A canvas cannot read `light-dark()`, so an element resolves it. */
function colourOf(element: HTMLElement, variable: string): string {
  element.style.color = `var(${variable})`;
  return getComputedStyle(element).color;
}
