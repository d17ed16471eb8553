import { publishChanges } from "../services/tlog/publish.ts";
import type { Job } from "./job.ts";

export const tlog: Job = {
  name: "tlog",
  step: async (ctx) => ({ counts: await publishChanges(ctx), cursor: null }),
};
