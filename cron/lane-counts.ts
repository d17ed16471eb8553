import { releaseCounts } from "../services/lanes/counts.ts";
import type { Job } from "./job.ts";

export const laneCounts: Job = {
  name: "lane-counts",
  step: async (ctx) => ({ counts: { hours: await releaseCounts(ctx) }, cursor: null }),
};
