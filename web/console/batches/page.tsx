import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Facts, Section, Stat } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { count, exactUsd, moment } from "../../ui/format.ts";
import { Loaded, useLoad, useRefresh } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { type Batch, isRunning, KINDS, REFRESH_MS, State, titleOf } from "./batch.tsx";
import { Outcome } from "./outcome.tsx";

export function BatchPage({ id }: { id: string }) {
  const { api, may, key } = useSession();
  const load = useLoad(
    async (signal) => (await api("GET /api/v1/batches/{id}", { params: { id }, signal })).data,
  );
  const batch = load.value;
  useRefresh(load, REFRESH_MS, batch !== undefined && isRunning(batch));
  const [isAsking, setAsking] = useState(false);
  const isOwn = may("send_batches") && batch?.key_hash === key?.hash;
  return (
    <>
      <a class="small" href={hrefOf(["batches"])}>
        ← All batches
      </a>
      <Heading
        title={batch ? titleOf(batch) : "Batch"}
        lead={
          batch && (
            <span role="status">
              <State of={batch} />
            </span>
          )
        }
      >
        {isOwn && batch?.status === "in_progress" && (
          <button type="button" onClick={() => setAsking(true)}>
            Cancel batch
          </button>
        )}
      </Heading>
      <Loaded from={load}>
        {(batch) => (
          <>
            {batch.status !== "failed" && <Counts of={batch} />}
            {!isOwn && (
              <p class="note plain">
                Only the key that sent this batch can cancel it, or read its results and errors.
              </p>
            )}
            {isOwn && !isRunning(batch) && <Outcome of={batch} />}
            <Particulars of={batch} />
          </>
        )}
      </Loaded>
      {isAsking && (
        <Confirm
          title="Cancel this batch?"
          action="Stop the batch"
          onConfirm={() => api("POST /api/v1/batches/{id}/cancel", { params: { id } }).then(load.reload)}
          onClose={() => setAsking(false)}
        >
          Lines that are running finish and are charged. The rest end unbilled, and you keep every answer so
          far.
        </Confirm>
      )}
    </>
  );
}

function Counts({ of: batch }: { of: Batch }) {
  const { total, completed, failed } = batch.request_counts;
  return (
    <>
      {isRunning(batch) && <progress aria-label="Lines done" max={total} value={completed + failed} />}
      <div class="stats">
        <Stat label="Lines">{count(total)}</Stat>
        <Stat label="Served">{count(completed)}</Stat>
        <Stat label="Failed" note="Never charged">
          {count(failed)}
        </Stat>
        <Stat label="Cost" note={batch.discount_bps > 0 && `After ${batch.discount_bps / 100}% off`}>
          {exactUsd(batch.cost_usd)}
        </Stat>
      </div>
    </>
  );
}

function Particulars({ of: batch }: { of: Batch }) {
  const time = (seconds: number | null) => seconds && moment(seconds * 1000);
  const metadata = Object.entries(batch.metadata ?? {}).filter(([name]) => name !== "description");
  return (
    <Section title="Details">
      <div class="card">
        <Facts
          of={{
            Id: <code>{batch.id}</code>,
            Kind: batch.endpoint && KINDS[batch.endpoint],
            Started: time(batch.created_at),
            "Must end by": isRunning(batch) && time(batch.expires_at),
            Ended: time(batch.completed_at ?? batch.failed_at ?? batch.expired_at ?? batch.cancelled_at),
            Metadata:
              metadata.length > 0 && metadata.map(([name, value]) => <p key={name}>{`${name}: ${value}`}</p>),
          }}
        />
      </div>
    </Section>
  );
}
