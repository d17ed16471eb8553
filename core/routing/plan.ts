import type { Cap, Stake } from "../account/caps.ts";
import { tierOf, withOwnKeys } from "../byok/offers.ts";
import type { OwnKey } from "../byok/own-key.ts";
import { estimatePromptTokens } from "../calls/meter.ts";
import type { ModelRequest } from "../calls/request.ts";
import { type Catalogue, type Offer, resolveModel } from "../catalogue/catalogue.ts";
import { WaybillError } from "../errors.ts";
import { groupBy } from "../group.ts";
import { MAX_ATTEMPTS } from "../limits.ts";
import { chargedRates } from "../money/charge.ts";
import { outputThatFits, worstCase } from "../money/cost.ts";
import { discounted } from "../money/discount.ts";
import { maxPico } from "../money/pico.ts";
import { mapRates, type RateCard } from "../money/prices.ts";
import { SECOND_MS } from "../time.ts";
import { ceilingAt, exclusion, mismatch } from "./eligibility.ts";
import { type Choice, orderOffers, type Standing } from "./order.ts";
import { type SortKey, splitSuffix } from "./preferences.ts";
import { allOutOfCredit, nothingEligible, unknownModel } from "./refusals.ts";

/** Time for a call that has used up its time-outs to sign and settle. */
const SETTLE_GRACE_MS = 10 * SECOND_MS;

const SHARED_LEFT_OUT =
  "Only your own keys were tried, since the balance or the key's limit has no room for the full price.";

export interface Plan {
  /** The offers to try, in order. Never empty. */
  offers: Offer[];
  /** Every offer that it was chosen from, eligible or not. */
  candidates: Offer[];
  choice: Choice;
  stake: Stake;
  /** Longer than the call can run, so only a dead Worker's hold expires. */
  holdLifetimeMs: number;
  expectedTokens: number;
  /** What to do if the stake does not fit: the same call on the account's own keys alone. */
  lesser: Plan | null;
  /** For the error of a call that fails: what this plan left out, and why. */
  caveat?: string;
  /** Its one offer has answered already, and the cache has that reply. */
  cached?: true;
}

export interface PlanInput {
  catalogue: Catalogue;
  ownKeys: OwnKey[];
  standing(offer: Offer): Standing;
  /** Differs between callers, so that one popular system prompt does not send everyone the same way. */
  callerId: string;
  random: string;
  discountBps?: number;
  /** Whether the cache has a reply to the request from this offer. */
  hasAnswered?(offer: Offer): boolean;
}

export function planCall(request: ModelRequest, input: PlanInput): Plan {
  const fromCache = planFromCache(request, input);
  if (fromCache) return fromCache;
  const chosen = chooseOffers(request, input);
  const { offers, candidates } = chosen;
  const plan = planOver(request, chosen);
  const own = offers.filter(isOwn);
  // Want of money may cost a call its fallbacks, but must not give it another model.
  if (own.length === offers.length || own[0]?.model !== offers[0]?.model) return plan;
  return {
    ...plan,
    lesser: {
      ...planOver(request, { offers: own, candidates: candidates.filter(isOwn), choice: "own_key" }),
      caveat: SHARED_LEFT_OUT,
    },
  };
}

/** The offer must still be one that the request could go to. Its health is no matter, since it is not called. */
function planFromCache(request: ModelRequest, { catalogue, ownKeys, hasAnswered }: PlanInput): Plan | null {
  if (!hasAnswered) return null;
  const offer = [...resolveModels(request, catalogue).keys()]
    .flatMap((model) => withOwnKeys(catalogue.offers.get(model) ?? [], ownKeys))
    .find((candidate) => hasAnswered(candidate) && exclusion(request, candidate) === null);
  if (!offer) return null;
  const rates = mapRates(offer.rates, () => 0n);
  const free = [{ ...offer, rates, providerRates: rates, byok: undefined }];
  return { ...planOver(request, { offers: free, candidates: free, choice: "cache" }), cached: true };
}

const isOwn = ({ byok }: Offer) => Boolean(byok);

type Chosen = Pick<Plan, "offers" | "candidates" | "choice">;

function planOver(request: ModelRequest, { offers, candidates, choice }: Chosen): Plan {
  const { size } = request;
  const dearest = (among: Offer[], ratesOf: (offer: Offer) => RateCard) =>
    maxPico(0n, ...among.map((offer) => worstCase(ceilingAt(request, offer), ratesOf(offer))));
  const amountPico = dearest(offers, chargedRates);
  const ownPico = dearest(offers.filter(isOwn), ({ rates }) => rates);
  return {
    offers,
    candidates,
    choice,
    stake: { amountPico, byokPico: maxPico(ownPico - amountPico, 0n) },
    holdLifetimeMs: offers.reduce((sum, { provider }) => sum + provider.timeout_ms, SETTLE_GRACE_MS),
    expectedTokens: estimatePromptTokens(size) + (size.outputLimit ?? 0) * size.choices,
    lesser: null,
  };
}

/** The plan over every offer that another try of the same request could draw. */
export function widestPlan(request: ModelRequest, { offers, candidates, choice }: Plan): Plan {
  const eligible = candidates.filter((offer) => exclusion(request, offer) === null);
  return planOver(request, { offers: [...new Set([...offers, ...eligible])], candidates, choice });
}

/**
 * The largest `max_tokens` whose hold would fit under every cap; 0 if none would. The next try may
 * draw other offers, and a lower limit makes more of them eligible, so all are reckoned with.
 */
export function fittingOutput(request: ModelRequest, plan: Plan, caps: Cap[]): number {
  const shortest = { ...request, size: { ...request.size, outputLimit: 1 } };
  const limits = plan.candidates
    .filter((offer) => mismatch(shortest, offer) === null)
    .map((offer) => {
      const underCaps = caps.map(({ countsByok, roomPico }) =>
        outputThatFits(ceilingAt(request, offer), countsByok ? offer.rates : chargedRates(offer), roomPico),
      );
      return { most: offer.maxOutputTokens, fits: Math.min(offer.maxOutputTokens, ...underCaps) };
    });
  const suitsAll = (limit: number) => limits.every(({ most, fits }) => limit <= fits || limit > most);
  return Math.max(0, ...limits.map(({ fits }) => fits).filter(suitsAll));
}

function chooseOffers(request: ModelRequest, input: PlanInput): Chosen {
  const { catalogue, ownKeys, standing, callerId, random, discountBps = 0 } = input;
  const { preferences } = request;
  const wanted = resolveModels(request, catalogue);
  const offersOf = (model: string) =>
    withOwnKeys(catalogue.offers.get(model) ?? [], ownKeys).map((offer) => discounted(offer, discountBps));
  const candidates = new Map([...wanted.keys()].map((model) => [model, offersOf(model)]));
  const eligible = (model: string) =>
    (candidates.get(model) ?? []).filter((offer) => exclusion(request, offer) === null);
  const groups =
    preferences.sort?.partition === "none"
      ? [{ offers: [...wanted.keys()].flatMap(eligible), sort: [...wanted.values()][0] ?? null }]
      : [...wanted].map(([model, sort]) => ({ offers: eligible(model), sort }));

  const able = groups.flatMap(({ offers }) => offers);
  if (able.length === 0) throw new WaybillError(nothingEligible(candidates, request, catalogue));

  const queues = groups
    .map(({ offers, sort }) => ({ offers: offers.filter((offer) => !standing(offer).outOfCreditMs), sort }))
    .filter(({ offers }) => offers.length > 0)
    .map(({ offers, sort }) => {
      // Drawing by conversation keeps it where its prompt cache is warm, in every isolate, with no state.
      const hasCache = offers.some(({ pricing }) => pricing.input_cache_read !== undefined);
      const seed = hasCache ? callerId + request.conversation : random;
      const { offers: ordered, choice } = orderOffers(offers, {
        preferences,
        sort: preferences.sort?.by ?? sort,
        standing,
        promptTokens: estimatePromptTokens(request.size) / request.size.prompts,
        seed,
      });
      const firstOnly = preferences.allow_fallbacks === false && !preferences.order?.length;
      return {
        offers: firstOnly ? ordered.slice(0, 1) : ordered,
        choice: hasCache && choice === "weighted_draw" ? ("conversation" as const) : choice,
      };
    });
  if (!queues[0]) throw new WaybillError(allOutOfCredit(able, standing));
  return {
    offers: shareAttempts(queues.slice(0, MAX_ATTEMPTS).map(({ offers }) => offers)),
    choice: queues[0].choice,
    candidates: [...candidates.values()].flat(),
  };
}

/** The distinct model ids asked for, each with the sort that its suffix implies. */
function resolveModels(request: ModelRequest, catalogue: Catalogue): Map<string, SortKey | null> {
  const wanted = new Map<string, SortKey | null>();
  for (const written of request.models) {
    const { name, sort } = splitSuffix(written);
    const model = resolveModel(catalogue, name);
    if (model === null) throw new WaybillError(unknownModel(name, request, catalogue));
    if (!wanted.has(model)) wanted.set(model, sort);
  }
  return wanted;
}

/** Keeps an attempt for each fallback model, which a first model with many offers would crowd out. */
function shareAttempts(queues: Offer[][]): Offer[] {
  const chosen: Offer[] = [];
  for (const [index, queue] of queues.entries()) {
    const laterModels = queues.length - index - 1;
    chosen.push(...shorten(queue, MAX_ATTEMPTS - chosen.length - laterModels));
  }
  return chosen;
}

/** Keeps the first offer of each tier, so that many keys of the account's own cannot crowd out the shared one. */
function shorten(queue: Offer[], length: number): Offer[] {
  if (queue.length <= length) return queue;
  const leaders = [...groupBy(queue, tierOf).values()].flatMap((tier) => tier.slice(0, 1));
  const kept = [...new Set([...leaders, ...queue])].slice(0, length);
  return queue.filter((offer) => kept.includes(offer));
}
