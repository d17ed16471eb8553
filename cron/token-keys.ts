import type { Job } from "./job.ts";

export const tokenKeys: Job = { name: "token-keys", step: async () => ({ counts: {}, cursor: null }) };
