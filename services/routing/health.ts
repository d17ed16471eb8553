import type { AttemptCode } from "../../core/calls/attempt.ts";
import { type Offer, offerKey } from "../../core/catalogue/catalogue.ts";
import {
  afterFailure,
  afterSuccess,
  type Health,
  OUT_OF_CREDIT_MS,
  OUTAGE_MS,
  type Timing,
  UNKNOWN_HEALTH,
} from "../../core/routing/health.ts";
import type { Standing } from "../../core/routing/order.ts";
import { SECOND_MS } from "../../core/time.ts";
import { exchangeHealth, type OfferHealth, type SharedHealth } from "../../db/queries/health.ts";
import type { Context } from "../context.ts";
import { Refreshed } from "../refreshed.ts";

/** Probes run each minute, so a failure older than this means that the job has stopped. */
const PROBE_VALID_MS = 90 * SECOND_MS;
const MAX_AVOIDANCES = 10_000;

export interface Witness {
  accountId: string;
  /** The key, or whatever else tells one caller from another within the account. */
  callerId: string;
  /** True if nothing joins it to an account. */
  isAnonymous?: boolean;
}

/**
 * One isolate's view of the offers' health: what the others have shared, and its own traffic since.
 * What happens on a customer's own key says nothing about the operator's, nor the reverse.
 */
class HealthBoard {
  #offers = new Map<string, OfferHealth>();
  #probeFailures = new Map<string, number>();
  #outOfCredit = new Map<string, number>();
  readonly #unsharedOutOfCredit = new Map<string, number>();
  readonly #unshared = new Set<string>();
  /** Until when each caller avoids an offer that failed for it. Oldest first. */
  readonly #avoided = new Map<string, number>();

  standing(offer: Offer, callerId: string | null, now: number): Standing {
    const { downUntil, firstTokenMs, tokensPerSecond, suspicion, updatedAt } = this.#healthOf(offer);
    const isAvoided = (this.#avoided.get(avoidanceOf(offer, callerId)) ?? 0) > now;
    if (offer.byok) return { failing: isAvoided, outOfCreditMs: 0, firstTokenMs, tokensPerSecond };
    const probeFailedAt = this.#probeFailures.get(offer.provider.id) ?? 0;
    const hasServedSince = suspicion === null && updatedAt > probeFailedAt;
    const failsProbes = now - probeFailedAt < PROBE_VALID_MS && !hasServedSince;
    const outOfCreditMs = Math.max(
      (this.#outOfCredit.get(offer.provider.id) ?? 0) + OUT_OF_CREDIT_MS - now,
      0,
    );
    const failing = downUntil > now || failsProbes || isAvoided || outOfCreditMs > 0;
    return { failing, outOfCreditMs, firstTokenMs, tokensPerSecond };
  }

  noteSuccess(offer: Offer, { callerId }: Witness, timing: Timing): void {
    this.#avoided.delete(avoidanceOf(offer, callerId));
    if (!offer.byok) this.#update(offer, afterSuccess(this.#healthOf(offer), timing, Date.now()));
  }

  noteFailure(ctx: Context, offer: Offer, witness: Witness, code: AttemptCode): void {
    const { accountId, callerId, isAnonymous } = witness;
    if (offer.byok) {
      this.#avoid(offer, callerId);
    } else if (code === "out_of_credit") {
      this.#noteOutOfCredit(ctx, offer);
    } else {
      this.#avoid(offer, callerId);
      // An account could be its own second witness, with tokens that it has bought.
      if (!isAnonymous) this.#suspect(ctx, offer, accountId);
    }
  }

  #avoid(offer: Offer, callerId: string): void {
    const now = Date.now();
    const avoidance = avoidanceOf(offer, callerId);
    this.#avoided.delete(avoidance);
    this.#avoided.set(avoidance, now + OUTAGE_MS);
    for (const [oldest, until] of this.#avoided) {
      if (until > now && this.#avoided.size <= MAX_AVOIDANCES) break;
      this.#avoided.delete(oldest);
    }
  }

  #suspect(ctx: Context, offer: Offer, accountId: string): void {
    const now = Date.now();
    const before = this.#healthOf(offer);
    const after = afterFailure(before, accountId, now);
    this.#update(offer, after);
    // An outage lasts about as long as a refresh takes to come round, so its start is shared at once.
    if (before.downUntil <= now && after.downUntil > now)
      ctx.background("health_refresh", health.reload(ctx));
  }

  /** The account that is empty is the operator's, so one caller's word is enough, and it holds for every model. */
  #noteOutOfCredit(ctx: Context, offer: Offer): void {
    const now = Date.now();
    if (this.standing(offer, null, now).outOfCreditMs > 0) return;
    this.#outOfCredit.set(offer.provider.id, now);
    this.#unsharedOutOfCredit.set(offer.provider.id, now);
    ctx.background("health_refresh", health.reload(ctx));
  }

  async exchange(ctx: Context): Promise<this> {
    const seen = [...this.#unshared].flatMap((key) => this.#offers.get(key) ?? []);
    this.#unshared.clear();
    const reported = new Map(this.#unsharedOutOfCredit);
    const shared = await exchangeHealth(ctx.db, seen, reported);
    for (const id of reported.keys()) this.#unsharedOutOfCredit.delete(id);
    this.#adopt(shared);
    return this;
  }

  #adopt({ offers, probeFailures, outOfCredit }: SharedHealth): void {
    const merged = new Map(offers.map((entry) => [offerKey(entry.providerId, entry.model), entry]));
    // What was seen while the exchange was under way is newer than its answer.
    for (const key of this.#unshared) {
      const own = this.#offers.get(key);
      if (own) merged.set(key, own);
    }
    this.#offers = merged;
    this.#probeFailures = probeFailures;
    this.#outOfCredit = new Map([...outOfCredit, ...this.#unsharedOutOfCredit]);
  }

  #healthOf(offer: Offer): Health {
    return this.#offers.get(offer.key)?.health ?? UNKNOWN_HEALTH;
  }

  #update(offer: Offer, next: Health): void {
    this.#offers.set(offer.key, { providerId: offer.provider.id, model: offer.model, health: next });
    this.#unshared.add(offer.key);
  }
}

function avoidanceOf({ key, byok }: Offer, callerId: string | null): string {
  return `${byok?.keyId ?? callerId} ${key}`;
}

export type { HealthBoard };

const board = new HealthBoard();

export const health: Refreshed<HealthBoard> = new Refreshed("health_refresh", (ctx) => board.exchange(ctx));
