import { groupBy } from "../../core/group.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { OPEN_STATUSES } from "../../core/status/incidents.ts";
import { BEYOND_MS, EDGES_MS } from "../../core/status/latency.ts";
import type { Metric, Sample } from "../../core/status/prometheus.ts";
import { SECOND_MS } from "../../core/time.ts";
import { currentIncidents } from "../../db/queries/incidents.ts";
import { readJobs } from "../../db/queries/jobs.ts";
import { readTotals, sumBalances, type TotalRow } from "../../db/queries/status.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { health } from "../routing/health.ts";
import { writeCounts } from "./counts.ts";

type Label = "surface" | "model" | "provider" | "outcome";
type Summed = "calls" | "latencyMs" | "inputTokens" | "outputTokens" | "costPico";

/** A scrape reaches any one isolate, so the counters are read from Postgres, where all of them write. */
export async function gatherMetrics(ctx: Context): Promise<Metric[]> {
  await writeCounts(ctx);
  const [totals, state] = await Promise.all([readTotals(ctx.db), stateMetrics(ctx)]);
  return [...callMetrics(totals), ...state].map((metric) => ({ ...metric, name: `waybill_${metric.name}` }));
}

function groupsOf(rows: TotalRow[], names: Label[]) {
  const groups = groupBy(rows, (row) =>
    JSON.stringify(Object.fromEntries(names.map((name) => [name, row[name]]))),
  );
  return [...groups].map(([key, members]) => ({
    labels: JSON.parse(key) as Record<string, string>,
    members,
  }));
}

function sum(rows: TotalRow[], name: Summed): bigint {
  return rows.reduce((total, row) => total + BigInt(row[name]), 0n);
}

function callMetrics(totals: TotalRow[]): Metric[] {
  const byOffer = groupsOf(
    totals.filter(({ provider }) => provider !== ""),
    ["model", "provider"],
  );
  const served = groupsOf(
    totals.filter(({ outcome }) => outcome === "served"),
    ["surface", "provider"],
  );
  return [
    {
      name: "calls_total",
      type: "counter",
      help: "Calls on the public lane. The outcome is served, broken, declined, or the type of the error.",
      samples: groupsOf(totals, ["surface", "model", "provider", "outcome"]).map(({ labels, members }) => ({
        labels,
        value: String(sum(members, "calls")),
      })),
    },
    {
      name: "tokens_total",
      type: "counter",
      help: "Tokens of those calls.",
      samples: byOffer.flatMap(({ labels, members }) => [
        { labels: { ...labels, direction: "input" }, value: String(sum(members, "inputTokens")) },
        { labels: { ...labels, direction: "output" }, value: String(sum(members, "outputTokens")) },
      ]),
    },
    {
      name: "charged_usd_total",
      type: "counter",
      help: "What those calls were charged. The ledger is the record.",
      samples: byOffer.map(({ labels, members }) => ({ labels, value: formatUsd(sum(members, "costPico")) })),
    },
    {
      name: "call_latency_seconds",
      type: "histogram",
      help: "From a served call's start to its first token, or to the whole of a reply that is not a stream.",
      samples: served.flatMap(({ labels, members }) => histogramOf(labels, members)),
    },
  ];
}

function histogramOf(labels: Record<string, string>, rows: TotalRow[]): Sample[] {
  const upTo = (edge: number) => rows.filter(({ edgeMs }) => edgeMs <= edge);
  const buckets = [...EDGES_MS, BEYOND_MS].map((edge) => ({
    suffix: "_bucket",
    labels: { ...labels, le: edge === BEYOND_MS ? "+Inf" : String(edge / SECOND_MS) },
    value: String(sum(upTo(edge), "calls")),
  }));
  return [
    ...buckets,
    { suffix: "_sum", labels, value: Number(sum(rows, "latencyMs")) / SECOND_MS },
    { suffix: "_count", labels, value: String(sum(rows, "calls")) },
  ];
}

async function stateMetrics(ctx: Context): Promise<Metric[]> {
  const now = Date.now();
  const [known, board, jobs, incidents, balancePico] = await Promise.all([
    catalogue.recent(ctx),
    health.recent(ctx),
    readJobs(ctx.db),
    currentIncidents(ctx.db, now),
    sumBalances(ctx.db),
  ]);
  const gauge = (name: string, help: string, samples: Sample[]): Metric => ({
    name,
    type: "gauge",
    help,
    samples,
  });
  const ofJobs = (value: (job: (typeof jobs)[number]) => number) =>
    jobs.map((job) => ({ labels: { name: job.name }, value: value(job) }));
  const offers = [...known.offers.values()].flat().map((offer) => ({
    labels: { model: offer.model, provider: offer.provider.id },
    value: board.standing(offer, null, now).failing ? 0 : 1,
  }));
  const suggested = incidents.filter(({ status }) => status === "suggested").length;
  const open = incidents.filter(({ status }) => OPEN_STATUSES.some((one) => one === status)).length;
  return [
    gauge("offer_up", "0 while routing takes an offer to be failing.", offers),
    gauge("balance_usd", "The sum of all accounts' balances.", [{ value: formatUsd(balancePico) }]),
    gauge("incidents", "Incidents that are open, or that wait for the operator to confirm them.", [
      { labels: { state: "open" }, value: open },
      { labels: { state: "suggested" }, value: suggested },
    ]),
    gauge(
      "job_last_run_timestamp_seconds",
      "When a cron job last ran.",
      ofJobs((job) => (job.lastRunAt ?? 0) / SECOND_MS),
    ),
    gauge(
      "job_failed",
      "1 if that run failed.",
      ofJobs((job) => (job.lastFailure ? 1 : 0)),
    ),
    gauge(
      "job_backlog",
      "What its last good run left for the next.",
      ofJobs((job) => job.backlog ?? 0),
    ),
  ];
}
