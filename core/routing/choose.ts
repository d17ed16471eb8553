import { tierOf, withOwnKeys } from "../byok/offers.ts";
import type { OwnKey } from "../byok/own-key.ts";
import { estimatePromptTokens } from "../calls/meter.ts";
import type { ModelRequest } from "../calls/request.ts";
import { type Catalogue, type Offer, resolveModel } from "../catalogue/catalogue.ts";
import { WaybillError } from "../errors.ts";
import { groupBy } from "../group.ts";
import { MAX_ATTEMPTS } from "../limits.ts";
import { discounted } from "../money/discount.ts";
import { exclusion } from "./eligibility.ts";
import { type Choice, orderOffers, type Standing } from "./order.ts";
import { type SortKey, splitSuffix } from "./preferences.ts";
import { allOutOfCredit, nothingEligible, unknownModel } from "./refusals.ts";

export interface Chosen {
  /** The offers to try, in order. Never empty. */
  offers: Offer[];
  /** Every offer that they were chosen from, eligible or not. */
  candidates: Offer[];
  choice: Choice;
}

export interface ChoiceInput {
  catalogue: Catalogue;
  ownKeys: OwnKey[];
  standing(offer: Offer): Standing;
  /** Differs between callers, so that one popular system prompt does not send everyone the same way. */
  callerId: string;
  random: string;
  discountBps?: number;
}

export function chooseOffers(request: ModelRequest, input: ChoiceInput): Chosen {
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
export function resolveModels(request: ModelRequest, catalogue: Catalogue): Map<string, SortKey | null> {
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
