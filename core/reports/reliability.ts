import { type AttemptCode, blamesProvider } from "../calls/attempt.ts";
import { groupBy } from "../group.ts";
import { addCounts, type Counts, percentilesOf, totalOf } from "./counts.ts";
import { inOfferOrder, MAX_LISTED } from "./listing.ts";

/** The calls that one provider served of one model, and the attempts that were made there. */
export interface OfferCounts {
  model: string;
  /** Empty for the calls that none served. */
  provider: string;
  /** `complete`, `rescued`, `cached`, `cancelled` or `rejected`; or else the code of the last attempt. */
  endings: Counts;
  attempts: Counts;
  durations: Counts;
  first_tokens: Counts;
}

/** The endings that are failures, by cause. */
function failuresIn({ complete, rescued, cached, cancelled, rejected, ...causes }: Counts): Counts {
  return causes;
}

/** A request that the provider refuses as wrong is the caller's fault, and one that it leaves is its choice. */
export function outcomesOf(endings: Counts) {
  const { complete = 0, rescued = 0, cached = 0, cancelled = 0, rejected = 0 } = endings;
  const [succeeded, failed] = [complete + rescued + cached, totalOf(failuresIn(endings))];
  return {
    calls: totalOf(endings),
    succeeded,
    failed,
    cancelled,
    rejected,
    saved_by_fallback: rescued,
    success_rate: shareOf(succeeded, succeeded + failed),
  };
}

function shareOf(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

function summaryOf(offers: OfferCounts[]) {
  const all = (name: Exclude<keyof OfferCounts, "model" | "provider">) =>
    addCounts(offers.map((offer) => offer[name]));
  return {
    endings: all("endings"),
    attempts: all("attempts"),
    times: {
      duration_ms: percentilesOf(all("durations")),
      first_token_ms: percentilesOf(all("first_tokens")),
    },
  };
}

function ofCalls(offers: OfferCounts[]) {
  const { endings, times } = summaryOf(offers);
  return { ...outcomesOf(endings), ...times };
}

/** A provider is judged by its attempts, since a call that it fails may still be served by another. */
function ofAttempts(offers: OfferCounts[]) {
  const { attempts, times } = summaryOf(offers);
  const { ok: served = 0 } = attempts;
  const faults = Object.fromEntries(
    Object.entries(attempts).filter(([code]) => blamesProvider(code as AttemptCode)),
  );
  const failed = totalOf(faults);
  return {
    attempts: totalOf(attempts),
    served,
    failed,
    success_rate: shareOf(served, served + failed),
    faults,
    ...times,
  };
}

function causesOf(offers: OfferCounts[]) {
  const causes = failuresIn(summaryOf(offers).endings);
  const unserved = summaryOf(offers.filter(({ provider }) => provider === "")).endings;
  return Object.entries(causes)
    .map(([cause, calls]) => ({ cause, calls, broken: calls - (unserved[cause] ?? 0) }))
    .sort((a, b) => b.calls - a.calls || a.cause.localeCompare(b.cause));
}

export function reliabilityOf(counted: OfferCounts[]) {
  const offers = inOfferOrder(counted);
  const tried = offers.filter(({ attempts }) => totalOf(attempts) > 0);
  const most = <Row>(rows: Row[], sizeOf: (row: Row) => number) =>
    rows.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MAX_LISTED);
  const models = [...groupBy(offers, ({ model }) => model)].map(([model, own]) => ({
    model,
    ...ofCalls(own),
  }));
  const providers = [...groupBy(tried, ({ provider }) => provider)];
  return {
    total: ofCalls(offers),
    failures: causesOf(offers),
    by_model: most(
      models.filter(({ calls }) => calls > 0),
      ({ calls }) => calls,
    ),
    by_provider: most(
      providers.map(([provider, own]) => ({ provider, ...ofAttempts(own) })),
      ({ attempts }) => attempts,
    ),
    by_offer: most(
      tried.map((offer) => ({ model: offer.model, provider: offer.provider, ...ofAttempts([offer]) })),
      ({ attempts }) => attempts,
    ),
  };
}
