import type { ItemOf } from "../api/client.ts";
import { useSession } from "../api/session.tsx";
import { Badge, Empty, Section } from "../ui/bits.tsx";
import { ActionButton } from "../ui/form.tsx";
import { count, duration, moment, plural, words } from "../ui/format.ts";
import { Loaded, useLoad, useRefresh } from "../ui/load.tsx";
import { Heading } from "../ui/page.tsx";
import { Table } from "../ui/table.tsx";

type Job = ItemOf<"GET /admin/jobs">;
type Rule = ItemOf<"GET /admin/retention">;

const REFRESH_MS = 15_000;
const TRIGGERS: Record<string, string> = {
  "* * * * *": "Every minute",
  "*/10 * * * *": "Every ten minutes",
  "17 * * * *": "Hourly",
};

export function Jobs() {
  const { api } = useSession();
  const jobs = useLoad(async (signal) => (await api("GET /admin/jobs", { signal })).data);
  const rules = useLoad(async (signal) => (await api("GET /admin/retention", { signal })).data);
  useRefresh(jobs, REFRESH_MS);

  async function run(name: string) {
    await api("POST /admin/jobs/{name}/run", { params: { name } }).finally(jobs.reload);
    rules.reload();
  }
  const runner = ({ name }: Job) => (
    <ActionButton class="quiet" label={`Run ${name} now`} onClick={() => run(name)}>
      Run
    </ActionButton>
  );
  return (
    <>
      <Heading title="Jobs" lead="What the cron triggers run. Each is safe to run by hand at any time." />
      <Loaded from={jobs}>
        {(rows) => (
          <Table
            label="Jobs"
            rows={rows}
            keyOf={({ name }) => name}
            columns={[
              { title: "Job", cell: ({ name, cron }) => withNote(name, TRIGGERS[cron] ?? cron) },
              { title: "Last run", cell: lastRunOf },
              { title: "Outcome", cell: outcomeOf },
              {
                title: "Backlog",
                kind: "number",
                cell: ({ backlog }) => (backlog === null ? "–" : count(backlog)),
              },
              { title: "Actions", kind: "actions", cell: runner },
            ]}
          />
        )}
      </Loaded>
      <Section title="Retention backlog">
        <Loaded from={rules}>{(all) => <Backlog rules={all} />}</Loaded>
      </Section>
    </>
  );
}

function withNote(main: string, note: string) {
  return (
    <>
      {main}
      <small>{note}</small>
    </>
  );
}

function lastRunOf({ last_run_at, last_duration_ms, last_counts }: Job) {
  if (!last_run_at) return "–";
  const counts = Object.entries(last_counts ?? {}).filter(([, amount]) => amount > 0);
  const did = counts.map(([name, amount]) => `${words(name)} ${count(amount)}`);
  return withNote(moment(last_run_at), [duration(last_duration_ms ?? 0), ...did].join(" · "));
}

function outcomeOf({ running, last_failure, last_run_at }: Job) {
  if (running) return <Badge tone="info">Running</Badge>;
  if (last_failure) return <Badge tone="bad">Failed: {words(last_failure)}</Badge>;
  return last_run_at ? <Badge tone="good">Done</Badge> : <Badge>Not run yet</Badge>;
}

function Backlog({ rules }: { rules: Rule[] }) {
  return (
    <Table
      label="Retention backlog"
      rows={rules.filter(({ due }) => due > 0)}
      keyOf={({ rule }) => rule}
      empty={
        <Empty title="Nothing is overdue">
          None of the {plural(rules.length, "rule")} has a row to delete. <a href="/keep">What we keep</a>{" "}
          lists them.
        </Empty>
      }
      columns={[
        { title: "Rule", cell: ({ rule, says }) => withNote(rule, says) },
        { title: "Rows due", kind: "number", cell: ({ due }) => count(due) },
        { title: "Oldest", kind: "number", cell: ({ oldest_at }) => oldest_at && moment(oldest_at) },
      ]}
    />
  );
}
