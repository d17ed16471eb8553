import type { Job } from "./job.ts";

export const ohttpKeys: Job = { name: "ohttp-keys", step: async () => ({ counts: {}, cursor: null }) };
