import { useState } from "preact/hooks";
import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Facts } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { ActionButton, useAction } from "../../ui/form.tsx";
import { exactUsd, moment, plural } from "../../ui/format.ts";
import { Failure, Loaded, useLoad, useRefresh } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { useKeyNames } from "../keys/key.ts";
import { ScheduleDialog } from "./form.tsx";
import { Runs } from "./runs.tsx";
import { cadenceInWords, failureInWords, refreshMs, State } from "./schedule.tsx";

export function SchedulePage({ id }: { id: string }) {
  const { api } = useSession();
  const params = { id };
  const load = useLoad(async (signal) => (await api("GET /api/v1/schedules/{id}", { params, signal })).data);
  const schedule = load.value;
  useRefresh(load, refreshMs(schedule?.running ?? false), schedule !== undefined);
  const [dialog, setDialog] = useState<"edit" | "delete" | null>(null);
  const close = () => setDialog(null);

  const running = useAction(async () => {
    const { data } = await api("POST /api/v1/schedules/{id}/run", { params }).finally(load.reload);
    if (data.failure_message) throw new Error(`The run failed. ${data.failure_message}`);
  });
  const pause = (paused: boolean) =>
    api("PATCH /api/v1/schedules/{id}", { params, body: { paused } }).then(load.reload);
  const remove = () =>
    api("DELETE /api/v1/schedules/{id}", { params }).then(() => go(hrefOf(["schedules"]), { replace: true }));

  return (
    <>
      <a class="small" href={hrefOf(["schedules"])}>
        ← All schedules
      </a>
      <Heading
        title={schedule?.name ?? "Schedule"}
        lead={
          schedule && (
            <span role="status">
              <State of={schedule} />
            </span>
          )
        }
      >
        {schedule && (
          <>
            <button type="button" class="primary" aria-busy={running.isBusy} onClick={() => running.run()}>
              Run now
            </button>
            <ActionButton onClick={() => pause(!schedule.paused)}>
              {schedule.paused ? "Resume" : "Pause"}
            </ActionButton>
            <ActionButton onClick={() => setDialog("edit")}>Edit</ActionButton>
            <ActionButton onClick={() => setDialog("delete")}>Delete</ActionButton>
          </>
        )}
      </Heading>
      {running.error !== undefined && <Failure error={running.error} />}
      <Loaded from={load}>
        {(schedule) => (
          <>
            <Particulars of={schedule} />
            <Runs of={schedule} />
          </>
        )}
      </Loaded>
      {dialog === "edit" && <ScheduleDialog of={schedule} onSaved={load.reload} onClose={close} />}
      {dialog === "delete" && (
        <Confirm title="Delete this schedule?" action="Delete schedule" onConfirm={remove} onClose={close}>
          Its prompt and its kept replies are erased for good. Its charges stay in your activity.
        </Confirm>
      )}
    </>
  );
}

function Particulars({ of: schedule }: { of: DataOf<"GET /api/v1/schedules/{id}"> }) {
  const nameOfKey = useKeyNames();
  const { max_tokens, next_run_at, last_failure } = schedule;
  return (
    <>
      {schedule.paused_reason === "failures" && (
        <p class="note warn">
          It was paused after three failures in a row. {last_failure && failureInWords(last_failure)}
        </p>
      )}
      <div class="columns">
        <div class="card">
          <Facts
            of={{
              Model: schedule.model,
              Runs: `${cadenceInWords(schedule)}, ${schedule.time_zone}`,
              "Next, by your clock": next_run_at && moment(next_run_at),
              Ceiling: `${exactUsd(schedule.max_cost_usd)} a run`,
              "Longest reply": max_tokens && plural(max_tokens, "token"),
              "Paying key": nameOfKey(schedule.key_hash),
            }}
          />
        </div>
        <Code label="Prompt" text={schedule.prompt} wraps />
      </div>
    </>
  );
}
