import type { DataOf } from "../api/client.ts";
import { Badge, type Tone } from "../ui/bits.tsx";
import { duration } from "../ui/format.ts";
import { Table } from "../ui/table.tsx";
import { percent, SURFACE_NAMES } from "./words.ts";

type Surface = DataOf<"GET /api/v1/status">["surfaces"][number];
type Figures = Surface["overall"];

function toneOf({ availability }: Figures): Tone {
  if (availability === null) return "plain";
  return availability >= 0.99 ? "good" : availability >= 0.95 ? "warn" : "bad";
}

const time = (ms: number | null) => (ms === null ? "–" : duration(ms));

function inWords({ availability, p50_ms, p95_ms }: Figures): string {
  if (availability === null) return "no calls";
  return `${percent(availability)} served${p50_ms === null ? "" : `, half within ${time(p50_ms)}, 95% within ${time(p95_ms)}`}`;
}

export function SurfaceCard({ of: { surface, impact, now, overall, days } }: { of: Surface }) {
  const name = SURFACE_NAMES[surface];
  return (
    <section class="card status-surface" aria-label={name}>
      <h3>
        {name} {impact && <Badge tone="bad">Failing</Badge>}
      </h3>
      {/* The table below says the same. */}
      <div class="status-days" aria-hidden="true">
        {days.map((day) => (
          <i key={day.day} class={toneOf(day)} title={`${day.day}: ${inWords(day)}`} />
        ))}
      </div>
      <p class="small">90 days: {inWords(overall)}</p>
      <p class="small faint">Now: {inWords(now)}</p>
      <details>
        <summary>By day</summary>
        <Table
          label={`${name} by day`}
          rows={days.filter(({ availability }) => availability !== null).reverse()}
          keyOf={({ day }) => day}
          columns={[
            { title: "Day", cell: ({ day }) => day },
            { title: "Served", kind: "number", cell: ({ availability }) => percent(availability ?? 0) },
            { title: "Median", kind: "number", cell: ({ p50_ms }) => time(p50_ms) },
            { title: "95th percentile", kind: "number", cell: ({ p95_ms }) => time(p95_ms) },
          ]}
        />
      </details>
    </section>
  );
}
