import { useSession } from "../../api/session.tsx";
import { Choice, Empty, Section } from "../../ui/bits.tsx";
import { daysAgo, today } from "../../ui/days.ts";
import { Loaded, useLoad, useReturn } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { keyName, whoseCalls } from "../activity/calls.ts";
import { RetentionNote } from "../activity/retention.tsx";
import { OwnAgentNote } from "../agents/own-note.tsx";
import { SpendChart } from "./chart.tsx";
import { Checklist } from "./checklist.tsx";
import { Figures } from "./figures.tsx";
import { Ranking } from "./ranking.tsx";
import { type Insights, keptDays, SPLITS, type Split } from "./series.ts";
import "uplot/dist/uPlot.min.css";
import "./overview.css";

const PERIODS = { "7": "7 days", "30": "30 days", "90": "90 days" };

function oneOf<Name extends string>(options: Record<Name, string>, given: string | null): Name | undefined {
  return (Object.keys(options) as Name[]).find((name) => name === given);
}

export function Overview() {
  const { api, may } = useSession();
  const { query } = usePlace();
  const view = {
    days: oneOf(PERIODS, query.get("days")) ?? "30",
    by: oneOf(SPLITS, query.get("by")) ?? "day",
  };
  const show = (change: Partial<typeof view>) =>
    go(hrefOf(["overview"], { ...view, ...change }), { replace: true });
  const load = useLoad(
    async (signal) => {
      const [insights, own] = await Promise.all([
        api("GET /api/v1/insights", {
          query: { from: daysAgo(Number(view.days) - 1), to: today() },
          signal,
        }),
        may("read_account") ? null : api("GET /api/v1/key", { signal }),
      ]);
      return { insights: insights.data, own: own?.data ?? null };
    },
    [view.days],
  );
  useReturn(load.reload);

  return (
    <>
      <Heading title="Overview" lead={`What ${whoseCalls(may)} has spent, and on what. Days are in UTC.`}>
        <Choice label="Period" options={PERIODS} value={view.days} onChange={(days) => show({ days })} />
      </Heading>
      <OwnAgentNote />
      <Loaded from={load}>{({ insights, own }) => <Figures insights={insights} own={own} />}</Loaded>
      {may("call") && <Checklist />}
      {load.value && <Spend insights={load.value.insights} split={view.by} onSplit={(by) => show({ by })} />}
    </>
  );
}

function Spend({
  insights,
  split,
  onSplit,
}: {
  insights: Insights;
  split: Split;
  onSplit(split: Split): void;
}) {
  const { from, to, kept_from, total, by_model, by_key } = insights;
  const retention = <RetentionNote keptFrom={kept_from} from={from} />;
  if (total.calls === 0)
    return (
      <>
        {retention}
        <Empty title={`No calls in the last ${keptDays(insights)} days`}>
          Spend by day, model and key appears here.
        </Empty>
      </>
    );
  const calls = (filter: string, value: string | null) =>
    value && hrefOf(["activity"], { from, to, [filter]: value });
  return (
    <>
      <Section
        title="Spend"
        actions={<Choice label="Split" options={SPLITS} value={split} onChange={onSplit} />}
      >
        {retention}
        <SpendChart insights={insights} split={split} />
      </Section>
      <div class="columns overview-rankings">
        <Ranking
          of="Model"
          rows={by_model.map((row) => ({
            ...row,
            name: row.model ?? "All others",
            href: calls("model", row.model),
          }))}
        />
        <Ranking
          of="Key"
          rows={by_key.map((row) => ({ ...row, name: keyName(row), href: calls("key", row.key_hash) }))}
        />
      </div>
    </>
  );
}
