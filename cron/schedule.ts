import { anchor } from "./anchor.ts";
import { attestation } from "./attestation.ts";
import { batchBackstop } from "./batch-backstop.ts";
import { catalogueRefresh } from "./catalogue-refresh.ts";
import { chainAnchors, deposits, payments, payouts } from "./chain.ts";
import { courierSweep } from "./courier-sweep.ts";
import { holdExpiry } from "./hold-expiry.ts";
import { incidents } from "./incidents.ts";
import type { Job } from "./job.ts";
import { journalBackstop } from "./journal-backstop.ts";
import { keyRotation } from "./key-rotation.ts";
import { laneCounts } from "./lane-counts.ts";
import { NOTICE_JOBS } from "./notices.ts";
import { ohttpKeys } from "./ohttp-keys.ts";
import { postings } from "./postings.ts";
import { probes } from "./probes.ts";
import { refundPayouts, refunds } from "./refunds.ts";
import { reseal } from "./reseal.ts";
import { retention } from "./retention.ts";
import { sanctions } from "./sanctions.ts";
import { schedules } from "./schedules.ts";
import { hourlyTotals, settlement } from "./settlement.ts";
import { tlog } from "./tlog.ts";
import { tokenKeys } from "./token-keys.ts";

/** The jobs of each trigger. The keys are the `crons` of wrangler.toml. */
export const SCHEDULE: Record<string, Job[]> = {
  "* * * * *": [schedules, retention, probes, tlog, incidents, hourlyTotals],
  // Each minute too. A trigger has six connections, and slow receivers must not take those of the one above.
  "0-59 * * * *": NOTICE_JOBS,
  // And again, since a slow node must not keep the others waiting.
  "*/1 * * * *": [deposits, payments, refunds, postings, payouts, chainAnchors],
  "*/10 * * * *": [attestation, holdExpiry, journalBackstop, batchBackstop, courierSweep],
  "17 * * * *": [
    keyRotation,
    ohttpKeys,
    tokenKeys,
    anchor,
    laneCounts,
    catalogueRefresh,
    reseal,
    refundPayouts,
    sanctions,
    settlement,
  ],
};

export const JOBS: Job[] = Object.values(SCHEDULE).flat();
