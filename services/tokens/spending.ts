import type { Generation } from "../../core/calls/generation.ts";
import { pickChange } from "../../core/tokens/denominations.ts";
import { byEpoch, worthOf } from "../../core/tokens/spend.ts";
import { takeStep } from "../accounts/payment-steps.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import type { Requests } from "./requests.ts";
import type { TokenSet } from "./sets.ts";
import { claimSet, fatesOf, freeSet } from "./tills.ts";

/** One use of a set, by a call or an exchange: begun, and then committed or given up. */
export class Spending {
  readonly #ctx: Context;
  readonly #set: TokenSet;
  readonly #asked: Requests;
  #openedAt = 0;
  #mayHaveCommitted = false;
  /** Null until it has committed. A signature that left before then would be value for nothing. */
  change: (string | null)[] | null = null;

  constructor(ctx: Context, set: TokenSet, asked: Requests) {
    [this.#ctx, this.#set, this.#asked] = [ctx, set, asked];
  }

  async begin(id: string, lifetimeMs: number): Promise<void> {
    try {
      const step = { type: "open_spend", id, expiresAt: Date.now() + lifetimeMs } as const;
      this.#openedAt = (await takeStep(this.#ctx, this.#set.pool, step)).result;
      await claimSet(this.#ctx, this.#set, id);
    } catch (error) {
      await this.giveUp(id, null);
      throw error;
    }
  }

  /** False if the hold had been abandoned, in which case the tokens may be another's by now. */
  async commit(id: string, generation: Generation | null): Promise<boolean> {
    const { id: setId, pool, tokens, valuePico } = this.#set;
    const { epoch, requests } = this.#asked;
    const values = requests.map((request) => request.valuePico);
    const { picked, roundedPico } = pickChange(values, valuePico - (generation?.costPico ?? 0n));
    // Signed now and stored with the commit, since the keys are wiped long before the change expires.
    const signatures = await Promise.all(
      requests.map((request, index) => (picked[index] ? request.sign() : null)),
    );
    const change = { epoch, signatures, valuePico: worthOf(requests.filter((_, index) => picked[index])) };
    const spend = { setId, taken: byEpoch(tokens), change, roundedPico };

    this.#mayHaveCommitted = true;
    const step = { type: "commit_spend", id, openedAt: this.#openedAt, spend, generation } as const;
    const { result } = await takeStep(this.#ctx, pool, step);
    // A retry finds no hold after its first try has committed.
    if (result === "no_hold" && (await fatesOf(this.#ctx, [{ pool, id }])).get(id) !== "spent") return false;
    this.change = signatures;
    return true;
  }

  /** Never throws: whoever next meets a claim that is left behind asks the pool about it. */
  async giveUp(id: string, generation: Generation | null): Promise<void> {
    const outcomes = await Promise.allSettled([
      takeStep(this.#ctx, this.#set.pool, { type: "release", id, generation }),
      this.#mayHaveCommitted ? null : freeSet(this.#ctx, this.#set, id),
    ]);
    for (const outcome of outcomes) {
      if (outcome.status === "rejected")
        log("background_failed", { task: "release", ...describeError(outcome.reason) });
    }
  }
}
