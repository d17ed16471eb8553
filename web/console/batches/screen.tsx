import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { moment, usd } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefresh } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { isRunning, KINDS, Progress, REFRESH_MS, State, titleOf } from "./batch.tsx";
import { BatchPage } from "./page.tsx";
import { StartBatch } from "./start.tsx";
import "./batches.css";

export function Batches() {
  const [, id] = usePlace().path;
  return id ? <BatchPage key={id} id={id} /> : <BatchList />;
}

function BatchList() {
  const { api, may } = useSession();
  const batches = usePaged((cursor, signal) => api("GET /api/v1/batches", { query: { cursor }, signal }));
  useRefresh(batches, REFRESH_MS, batches.value?.some(isRunning) ?? false);
  const [isStarting, setStarting] = useState(false);
  return (
    <>
      <Heading
        title="Batches"
        lead="Run a file of requests in the background. Each line is a call with its own charge and receipt."
      >
        {may("send_batches") && (
          <button type="button" class="primary" onClick={() => setStarting(true)}>
            New batch
          </button>
        )}
      </Heading>
      <Loaded from={batches}>
        {(rows) => (
          <Table
            label="Batches"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No batches">
                One that is sent from here, by an SDK or with <code>waybill batch</code> is listed for a
                month.
              </Empty>
            }
            columns={[
              {
                title: "Batch",
                cell: (batch) => (
                  <>
                    <a href={hrefOf(["batches", batch.id])}>{titleOf(batch)}</a>
                    <small>{batch.endpoint && KINDS[batch.endpoint]}</small>
                  </>
                ),
              },
              { title: "State", cell: (batch) => <State of={batch} /> },
              { title: "Lines", cell: (batch) => <Progress of={batch} /> },
              { title: "Started", cell: ({ created_at }) => created_at && moment(created_at * 1000) },
              { title: "Cost", kind: "number", cell: ({ cost_usd }) => usd(cost_usd) },
            ]}
          />
        )}
      </Loaded>
      <Pager of={batches} />
      {isStarting && <StartBatch onClose={() => setStarting(false)} />}
    </>
  );
}
