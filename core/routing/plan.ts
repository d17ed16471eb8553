import type { Cap, Stake } from "../account/caps.ts";
import { withOwnKeys } from "../byok/offers.ts";
import { estimatePromptTokens } from "../calls/meter.ts";
import type { ModelRequest } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { chargedRates } from "../money/charge.ts";
import { outputThatFits, worstCase } from "../money/cost.ts";
import { maxPico } from "../money/pico.ts";
import { mapRates, type RateCard } from "../money/prices.ts";
import { SECOND_MS } from "../time.ts";
import { type ChoiceInput, type Chosen, chooseOffers, resolveModels } from "./choose.ts";
import { ceilingAt, exclusion, mismatch } from "./eligibility.ts";

/** Time for a call that has used up its time-outs to sign and settle. */
const SETTLE_GRACE_MS = 10 * SECOND_MS;

const SHARED_LEFT_OUT =
  "Only your own keys were tried, since the balance or the key's limit has no room for the full price.";

export interface Plan extends Chosen {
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

export interface PlanInput extends ChoiceInput {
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
