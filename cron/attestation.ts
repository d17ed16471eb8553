import type { Job } from "./job.ts";

export const attestation: Job = { name: "attestation", step: async () => ({ counts: {}, cursor: null }) };
