import * as z from "zod";
import { isoTime } from "../../core/time.ts";
import { SCHEDULE } from "../../cron/schedule.ts";
import { readJobs } from "../../db/queries/jobs.ts";
import { route } from "../route.ts";

const JobStatus = z.object({
  name: z.string(),
  cron: z.string(),
  running: z.boolean(),
  last_run_at: z.iso.datetime().nullable(),
  last_duration_ms: z.int().nullable(),
  last_failure: z.string().nullable(),
  last_counts: z.record(z.string(), z.number()).nullable(),
  backlog: z.int().nullable().describe("What its last good run left for the next."),
});

export const listJobs = route({
  method: "get",
  path: "/admin/jobs",
  summary: "List the cron jobs, each with its last run and its backlog",
  access: "operator",
  reply: z.object({ data: z.array(JobStatus) }),
  async handle({ ctx }) {
    const rows = await readJobs(ctx.db);
    const data = Object.entries(SCHEDULE).flatMap(([cron, jobs]) =>
      jobs.map(({ name }) => {
        const row = rows.find((job) => job.name === name);
        return {
          name,
          cron,
          running: (row?.leasedUntil ?? 0) > Date.now(),
          last_run_at: isoTime(row?.lastRunAt ?? null),
          last_duration_ms: row?.lastDurationMs ?? null,
          last_failure: row?.lastFailure ?? null,
          last_counts: row?.lastCounts ?? null,
          backlog: row?.backlog ?? null,
        };
      }),
    );
    return { data };
  },
});
