import { publishChanges } from "../services/tlog/publish.ts";
import type { Job } from "./job.ts";

export const anchor: Job = {
  name: "anchor",
  step: async (ctx) => ({ counts: await publishChanges(ctx), cursor: null }),
};
