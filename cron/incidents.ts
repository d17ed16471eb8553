import { writeCounts } from "../services/status/counts.ts";
import { suggestIncidents } from "../services/status/incidents.ts";
import type { Job } from "./job.ts";

/** Suggests an incident for a surface that is failing. Nobody but the operator sees it until they confirm it. */
export const incidents: Job = {
  name: "incidents",
  async step(ctx) {
    await writeCounts(ctx);
    return { counts: { suggested: await suggestIncidents(ctx) }, cursor: null };
  },
};
