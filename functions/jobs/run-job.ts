import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { runToEnd } from "../../cron/run.ts";
import { JOBS } from "../../cron/schedule.ts";
import { route } from "../route.ts";

const NAMES = JOBS.map(({ name }) => name).join(", ");

export const runJob = route({
  method: "post",
  path: "/admin/jobs/{name}/run",
  summary: "Run one cron job to its end",
  access: "operator",
  params: z.object({ name: z.string().describe(`One of ${NAMES}.`) }),
  reply: z.object({
    data: z.object({
      name: z.string(),
      counts: z.record(z.string(), z.number()),
      failure: z.string().nullable(),
    }),
  }),
  async handle({ ctx, params }) {
    const job =
      JOBS.find(({ name }) => name === params.name) ??
      fail("not_found", `There is no such job. Use one of ${NAMES}.`);
    const { counts, failure = null } = await runToEnd(ctx, job);
    return { data: { name: job.name, counts, failure } };
  },
});
