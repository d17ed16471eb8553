import { Cron } from "croner";
import type { Setup } from "../../core/operations/reports.ts";
import { formatDuration, MINUTE_MS } from "../../core/time.ts";
import { type Finding, failed, notRun, passed } from "./finding.ts";

/** A run that died keeps its job's lease this long. */
const SLACK_MS = 5 * MINUTE_MS;

export interface JobStatus {
  name: string;
  cron: string;
  last_run_at: string | null;
  last_failure: string | null;
}

/** A job may miss one turn. */
function patienceOf(cron: string): number {
  const [first, second] = new Cron(cron, { timezone: "UTC" }).nextRuns(2);
  return 2 * (Number(second) - Number(first)) + SLACK_MS;
}

export function judgeFreshness(jobs: JobStatus[], setup: Setup): Finding {
  const now = Date.parse(setup.now);
  // No run can be expected from before the deployment began, or was restored.
  const since = Date.parse(setup.stored?.since ?? setup.now);
  const remedy = setup.on_cloudflare
    ? "Check [triggers] in wrangler.toml, and deploy again."
    : "A local stack runs them only while it is up, so leave it running for an hour.";
  const ages = jobs.map(({ name, cron, last_run_at }) => {
    const ranAt = last_run_at ? Date.parse(last_run_at) : 0;
    return {
      name,
      hasRun: ranAt >= since,
      ageMs: now - Math.max(ranAt, since),
      patienceMs: patienceOf(cron),
    };
  });
  const late = ages.filter(({ ageMs, patienceMs }) => ageMs > patienceMs).sort((a, b) => b.ageMs - a.ageMs);
  if (late[0]) {
    const age = formatDuration(Math.floor(late[0].ageMs / MINUTE_MS) * MINUTE_MS);
    return failed(
      `${late.length} of ${jobs.length} jobs are overdue: ${late[0].name} has not run for ${age}. ${remedy}`,
    );
  }
  const waiting = ages.filter(({ hasRun }) => !hasRun).length;
  if (waiting === 0) return passed(`All ${jobs.length} jobs have run on time.`);
  return notRun(
    `It is too early to tell: ${waiting} of ${jobs.length} jobs have yet to have a turn. Ask again in an hour.`,
  );
}

export function judgeFailures(jobs: JobStatus[]): Finding {
  const failing = jobs.flatMap(({ name, last_failure }) => (last_failure ? `${name} (${last_failure})` : []));
  if (failing.length > 0)
    return failed(
      `The last run failed of ${failing.join(", ")}. The Worker's log has more; POST /admin/jobs/<name>/run tries again.`,
    );
  const ran = jobs.filter(({ last_run_at }) => last_run_at).length;
  return ran > 0
    ? passed(`The last run went well of the ${ran} that have run.`)
    : notRun("No job has run yet.");
}
