import type { Job } from "./job.ts";

export const keyRotation: Job = { name: "key-rotation", step: async () => ({ counts: {}, cursor: null }) };
