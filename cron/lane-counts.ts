import type { Job } from "./job.ts";

export const laneCounts: Job = { name: "lane-counts", step: async () => ({ counts: {}, cursor: null }) };
