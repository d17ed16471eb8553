import type { RunError } from "../schedules/schedule.ts";
import { type Draft, draft } from "./notice.ts";

/** The reply stays sealed with its schedule. The notice only says where. */
export function noticeOfRun(
  schedule_id: string,
  { id: run_id, failure }: { id: string; failure: RunError | null },
  paused: boolean,
  at: number,
): Draft {
  const about = { cause: [run_id], at };
  return failure
    ? draft("schedule_failure", about, { schedule_id, run_id, failure, paused })
    : draft("schedule_result", about, { schedule_id, run_id });
}
