import { useSession } from "../../api/session.tsx";
import { Empty, Section, Stat } from "../../ui/bits.tsx";
import { daysOf, monthName } from "../../ui/days.ts";
import { downloadJson } from "../../ui/download.ts";
import { alignedUsd, count, plural, usd } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";

/** A call's lane, provider and model go with its receipt. */
const UNKNOWN = "No longer known";

export function LaneReport({ month }: { month: string }) {
  const { api } = useSession();
  const report = useLoad(
    (signal) => api("GET /api/v1/lane-report", { query: daysOf(month), signal }),
    [month],
  );
  const save = (
    <button type="button" onClick={() => downloadJson(`lane-report-${month}.json`, report.value)}>
      Download JSON
    </button>
  );
  return (
    <Loaded from={report}>
      {({ data: { by_lane, by_model } }) => {
        if (by_model.length === 0) return <Empty title={`No calls in ${monthName(month)}`} />;
        const dollars = alignedUsd(by_model.map(({ amount_pico }) => amount_pico));
        return (
          <Section title={`Lanes in ${monthName(month)}`} actions={save}>
            <p class="faint small">
              Each call counts under the lane that its receipt states. This report is not signed.
            </p>
            <div class="stats">
              {by_lane.map(({ lane, count, amount_pico }) => (
                <Stat key={lane} label={lane ?? UNKNOWN} note={plural(count, "call")}>
                  {usd(BigInt(amount_pico))}
                </Stat>
              ))}
            </div>
            <Table
              label="Calls by lane, provider and model"
              rows={by_model}
              keyOf={({ lane, provider, model }) => `${lane} ${provider} ${model}`}
              columns={[
                { title: "Model", cell: ({ model }) => model ?? UNKNOWN },
                { title: "Provider", cell: ({ provider }) => provider },
                { title: "Lane", cell: ({ lane }) => lane },
                { title: "Calls", kind: "number", cell: (row) => count(row.count) },
                { title: "Amount", kind: "number", cell: ({ amount_pico }) => dollars(amount_pico) },
              ]}
            />
          </Section>
        );
      }}
    </Loaded>
  );
}
