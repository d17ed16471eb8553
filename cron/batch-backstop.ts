import type { Job } from "./job.ts";

export const batchBackstop: Job = {
  name: "batch-backstop",
  step: async () => ({ counts: {}, cursor: null }),
};
