import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { exactUsd, moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { failureInWords, type Schedule } from "./schedule.tsx";

type Run = ItemOf<"GET /api/v1/schedules/{id}/runs">;

const STATES = {
  running: <Badge tone="info">Running</Badge>,
  succeeded: <Badge tone="good">Succeeded</Badge>,
  failed: <Badge tone="bad">Failed</Badge>,
};

export function Runs({ of: { id, last_run_at, running } }: { of: Schedule }) {
  const { api } = useSession();
  // Replies can be megabytes, so they are read again only when a run has begun or ended.
  const runs = useLoad(
    async (signal) => (await api("GET /api/v1/schedules/{id}/runs", { params: { id }, signal })).data,
    [last_run_at, running],
  );
  return (
    <Section title="Runs">
      <Loaded from={runs}>
        {(all) =>
          all.length > 0 ? (
            all.map((run) => <RunCard key={run.generation_id} run={run} />)
          ) : (
            <Empty title="It has not run yet">The last ten replies and the last ten failures are kept.</Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

function RunCard({ run }: { run: Run }) {
  return (
    <article class="card schedules-run">
      <header class="row small">
        <h3>{moment(run.started_at)}</h3>
        {STATES[run.status]}
        {run.due_at === null && <span class="faint">On request</span>}
        {run.status === "succeeded" && (
          <a href={hrefOf(["activity", run.generation_id])}>Receipt for {exactUsd(run.cost_usd)}</a>
        )}
      </header>
      {run.failure && <p class="small">{failureInWords(run.failure)} Nothing was charged.</p>}
      {run.reply && <Code label="Reply" text={run.reply} wraps />}
      {run.status === "succeeded" && !run.reply && <p class="faint small">The reply had no text.</p>}
      {run.finish_reason === "length" && <p class="note warn">The reply stopped at its limit of tokens.</p>}
      {run.finish_reason === "content_filter" && (
        <p class="note warn">A guardrail or a provider's filter stopped the reply.</p>
      )}
      {run.reply && run.reply_truncated && <p class="note warn">Only the start of this reply was kept.</p>}
    </article>
  );
}
