import { anchor } from "./anchor.ts";
import { batchBackstop } from "./batch-backstop.ts";
import { catalogueRefresh } from "./catalogue-refresh.ts";
import { holdExpiry } from "./hold-expiry.ts";
import type { Job } from "./job.ts";
import { journalBackstop } from "./journal-backstop.ts";
import { keyRotation } from "./key-rotation.ts";
import { probes } from "./probes.ts";
import { reseal } from "./reseal.ts";
import { retention } from "./retention.ts";
import { schedules } from "./schedules.ts";
import { tlog } from "./tlog.ts";

/** The jobs of each trigger. The keys are the `crons` of wrangler.toml. */
export const SCHEDULE: Record<string, Job[]> = {
  "* * * * *": [schedules, retention, probes, tlog],
  "*/10 * * * *": [holdExpiry, journalBackstop, batchBackstop],
  "17 * * * *": [keyRotation, anchor, catalogueRefresh, reseal],
};

export const JOBS: Job[] = Object.values(SCHEDULE).flat();
