import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Section, Stat } from "../../ui/bits.tsx";
import { shortDay } from "../../ui/days.ts";
import { count, duration, words } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { type Column, Table } from "../../ui/table.tsx";
import { RetentionNote } from "../activity/retention.tsx";
import { usePeriod } from "./period.tsx";

type Report = DataOf<"GET /api/v1/reliability">;
type Times = Pick<Report["total"], "duration_ms" | "first_token_ms">;
type Outcomes = Omit<Report["by_day"][number], "day">;

/** Rounded down, so that one failure in a million does not read as none. */
function percent(rate: number | null): string {
  return rate === null ? "–" : `${Math.floor(rate * 10_000 + 1e-9) / 100}%`;
}

function spread(times: Times["duration_ms"]): string {
  return times ? `${duration(times.p50)} / ${duration(times.p95)}` : "–";
}

const TIMES: Column<Times>[] = [
  { title: "Took, p50 / p95", kind: "number", cell: (row) => spread(row.duration_ms) },
  { title: "First token, p50 / p95", kind: "number", cell: (row) => spread(row.first_token_ms) },
];

const OUTCOMES: Column<Outcomes>[] = [
  { title: "Calls", kind: "number", cell: (row) => count(row.calls) },
  { title: "Success", kind: "number", cell: (row) => percent(row.success_rate) },
  { title: "Saved by a fallback", kind: "number", cell: (row) => count(row.saved_by_fallback) },
];

const OFFERS: Column<Report["by_offer"][number]>[] = [
  {
    title: "Provider",
    cell: ({ provider, model }) => (
      <>
        {provider}
        <small>{model}</small>
      </>
    ),
  },
  { title: "Attempts", kind: "number", cell: (row) => count(row.attempts) },
  { title: "Success", kind: "number", cell: (row) => percent(row.success_rate) },
  {
    title: "Faults",
    cell: ({ faults }) =>
      Object.entries(faults)
        .map(([code, times]) => `${count(times)} ${words(code)}`)
        .join(", ") || "None",
  },
  ...TIMES,
];

const FAILURES: Column<Report["failures"][number]>[] = [
  { title: "Cause", cell: ({ cause }) => words(cause) },
  { title: "Not served", kind: "number", cell: ({ calls, broken }) => count(calls - broken) },
  { title: "Broken off", kind: "number", cell: ({ broken }) => count(broken) },
];

export function Reliability() {
  const { api } = useSession();
  const { query, choice, whose } = usePeriod("reliability");
  const load = useLoad((signal) => api("GET /api/v1/reliability", { query, signal }), [query]);
  return (
    <>
      <Heading
        title="Reliability"
        lead={`How the calls of ${whose} fared. Days are in UTC, and times are within 5%.`}
      >
        {choice}
      </Heading>
      <Loaded from={load}>
        {({ data }) => (
          <>
            <RetentionNote keptFrom={data.kept_from} from={data.from} />
            {data.total.calls > 0 ? (
              <Parts report={data} />
            ) : (
              <Empty title="No calls in this period">Success rates, failures and latency appear here.</Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Parts({ report }: { report: Report }) {
  const { from, to, total } = report;
  const { duration_ms: took } = total;
  const calls = (filters: Record<string, string>) => hrefOf(["activity"], { from, to, ...filters });
  return (
    <>
      <div class="stats">
        <Stat
          label="Success rate"
          note={`${count(total.succeeded)} succeeded, ${count(total.failed)} failed`}
        >
          {percent(total.success_rate)}
        </Stat>
        <Stat label="Saved by a fallback" note="Served after an attempt had failed">
          {count(total.saved_by_fallback)}
        </Stat>
        <Stat label="Median time" note={took && `${duration(took.p95)} at p95, ${duration(took.p99)} at p99`}>
          {took ? duration(took.p50) : "–"}
        </Stat>
        <Stat
          label="Not counted"
          note={`${count(total.cancelled)} cancelled, ${count(total.rejected)} rejected`}
        >
          {count(total.cancelled + total.rejected)}
        </Stat>
      </div>
      <Section title="Failures">
        <Table
          label="Failures by cause"
          rows={report.failures}
          columns={FAILURES}
          keyOf={({ cause }) => cause}
          empty={<Empty title="No call failed" />}
        />
      </Section>
      <Section title="Models">
        <Table<Report["by_model"][number]>
          label="Reliability by model"
          rows={report.by_model}
          columns={[
            { title: "Model", cell: ({ model }) => <a href={calls({ model })}>{model}</a> },
            ...OUTCOMES,
            ...TIMES,
          ]}
          keyOf={({ model }) => model}
        />
      </Section>
      <Section title="Providers">
        <Table
          label="Reliability by provider"
          rows={report.by_offer}
          columns={OFFERS}
          keyOf={({ provider, model }) => `${provider} ${model}`}
          empty={<Empty title="No provider was asked" />}
        />
      </Section>
      <Section title="Days">
        <Table<Report["by_day"][number]>
          label="Reliability by day"
          rows={report.by_day.filter((day) => day.calls > 0).reverse()}
          columns={[
            { title: "Day", cell: ({ day }) => <a href={calls({ from: day, to: day })}>{shortDay(day)}</a> },
            ...OUTCOMES,
          ]}
          keyOf={({ day }) => day}
        />
      </Section>
    </>
  );
}
