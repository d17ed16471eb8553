import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { exactUsd, moment } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefresh } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { ScheduleDialog } from "./form.tsx";
import { SchedulePage } from "./page.tsx";
import { cadenceInWords, refreshMs, State } from "./schedule.tsx";
import "./schedules.css";

export function Schedules() {
  const [, id] = usePlace().path;
  return id ? <SchedulePage key={id} id={id} /> : <ScheduleList />;
}

function ScheduleList() {
  const { api } = useSession();
  const schedules = usePaged((cursor, signal) => api("GET /api/v1/schedules", { query: { cursor }, signal }));
  useRefresh(schedules, refreshMs(schedules.value?.some(({ running }) => running) ?? false));
  const [isCreating, setCreating] = useState(false);
  return (
    <>
      <Heading
        title="Schedules"
        lead="Send a prompt to a model at set times, under a ceiling on what each run may cost."
      >
        <button type="button" class="primary" onClick={() => setCreating(true)}>
          New schedule
        </button>
      </Heading>
      <Loaded from={schedules}>
        {(rows) => (
          <Table
            label="Schedules"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No schedules">Make one, and its last ten replies will wait for you here.</Empty>
            }
            columns={[
              {
                title: "Schedule",
                cell: ({ id, name, model }) => (
                  <>
                    <a href={hrefOf(["schedules", id])}>{name}</a>
                    <small>{model}</small>
                  </>
                ),
              },
              { title: "State", cell: (schedule) => <State of={schedule} /> },
              {
                title: "Runs",
                cell: (schedule) => (
                  <>
                    {cadenceInWords(schedule)}
                    <small>{schedule.time_zone}</small>
                  </>
                ),
              },
              { title: "Next, by your clock", cell: ({ next_run_at }) => next_run_at && moment(next_run_at) },
              { title: "Ceiling", kind: "number", cell: ({ max_cost_usd }) => exactUsd(max_cost_usd) },
            ]}
          />
        )}
      </Loaded>
      <Pager of={schedules} />
      {isCreating && (
        <ScheduleDialog onSaved={(id) => go(hrefOf(["schedules", id]))} onClose={() => setCreating(false)} />
      )}
    </>
  );
}
