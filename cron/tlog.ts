import { publishChanges } from "../services/tlog/publish.ts";
import { submitCheckpoint } from "../services/tlog/submit.ts";
import type { Job } from "./job.ts";

export const tlog: Job = {
  name: "tlog",
  async step(ctx) {
    const added = await publishChanges(ctx);
    const { counts, failure } = await submitCheckpoint(ctx);
    return { counts: { ...added.counts, ...counts }, failure: added.failure ?? failure, cursor: null };
  },
};
