import { tierOf } from "../byok/offers.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import type { Timing } from "./health.ts";
import { indexIn, type Preferences, type SortKey } from "./preferences.ts";

/** An offer's health as it bears on one caller. */
export interface Standing extends Timing {
  failing: boolean;
  /** How much longer its provider is left out for want of credit; 0 if it is not. */
  outOfCreditMs: number;
}

interface OrderInput {
  preferences: Preferences;
  sort: SortKey | null;
  standing(offer: Offer): Standing;
  /** An estimate, for one prompt. */
  promptTokens: number;
  /** Decides the draw: the same seed gives the same order. */
  seed: string;
}

/** What decides between two offers, weightiest first. A `sort` by the caller takes the place of the draw. */
const CRITERIA = [
  "caller_order",
  "own_key",
  "context",
  "health",
  "preferred_speed",
  "weighted_draw",
  "price",
  "draw",
] as const;

/** Why a call went to its first offer. A receipt states it, so never rename one. */
export type Choice = (typeof CRITERIA)[number] | SortKey | "only_offer" | "conversation" | "cache";

/**
 * The caller's `order` comes first, whatever we think of those providers. Then it is whose key an
 * offer is called with. Among the rest, offers whose context looks too short go last, after those
 * that are failing, after those that are slower than the caller prefers. `choice` is what put the
 * first ahead of the second.
 */
export function orderOffers(offers: Offer[], input: OrderInput): { offers: Offer[]; choice: Choice } {
  if (offers.length < 2) return { offers, choice: "only_offer" };
  const ranked = offers
    .map((offer) => ({ offer, rank: rankOf(offer, input) }))
    .sort((a, b) => compareRanks(a.rank, b.rank));
  const criterion = CRITERIA[firstDifference(ranked[0]?.rank ?? [], ranked[1]?.rank ?? [])] ?? "draw";
  return {
    offers: ranked.map(({ offer }) => offer),
    choice: criterion === "weighted_draw" ? (input.sort ?? criterion) : criterion,
  };
}

/** A number for each of `CRITERIA`. Less is better. */
function rankOf(offer: Offer, { preferences, sort, standing, promptTokens, seed }: OrderInput): number[] {
  const order = preferences.order ?? [];
  const health = standing(offer);
  const named = indexIn(order, offer.provider);
  const draw = waitingTime(seed, offer.key);
  return [
    named < 0 ? order.length : named,
    tierOf(offer),
    Number(promptTokens > offer.spec.context_length),
    Number(health.failing),
    Number(isSlowerThanPreferred(health, preferences)),
    // The first of several exponential clocks to ring is a draw weighted by their rates: 1/price².
    sort ? sortValue(offer, health, sort) : draw * blendedPrice(offer) ** 2,
    blendedPrice(offer),
    draw,
  ];
}

/** For ranking only, so a float will do. */
export function blendedPrice({ rates: [base] }: Offer): number {
  return Number(base.prompt + base.completion + base.request / 1000n);
}

function sortValue(offer: Offer, health: Standing, sort: SortKey): number {
  if (sort === "price") return blendedPrice(offer);
  // An offer that has no figure yet goes first, or it would never get one.
  return sort === "latency" ? (health.firstTokenMs ?? 0) : -(health.tokensPerSecond ?? Infinity);
}

function isSlowerThanPreferred(
  { firstTokenMs, tokensPerSecond }: Standing,
  preferences: Preferences,
): boolean {
  const maxMs = (preferences.preferred_max_latency ?? Infinity) * 1000;
  return (
    (firstTokenMs ?? 0) > maxMs || (tokensPerSecond ?? Infinity) < (preferences.preferred_min_throughput ?? 0)
  );
}

function firstDifference(a: number[], b: number[]): number {
  return a.findIndex((value, index) => value !== b[index]);
}

function compareRanks(a: number[], b: number[]): number {
  const at = firstDifference(a, b);
  return at < 0 ? 0 : Math.sign((a[at] ?? 0) - (b[at] ?? 0));
}

/** An exponentially distributed number, fixed by its inputs (FNV-1a, then MurmurHash3's finaliser). */
function waitingTime(seed: string, key: string): number {
  const text = seed + key;
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return -Math.log((((hash ^ (hash >>> 16)) >>> 0) + 0.5) / 2 ** 32);
}
