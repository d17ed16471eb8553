import { DurableObject } from "cloudflare:workers";
import { WaybillError } from "../../core/errors.ts";
import { takingTurns } from "../../core/turns.ts";
import type { Answer } from "../../services/accounts/api.ts";
import { type Dispatch, type Role, type SenderApi, SIGNING_KEYS } from "../../services/chain/api.ts";
import { openChain } from "../../services/chain/chain.ts";
import type { ContractCall } from "../../services/chain/node.ts";
import { createContext } from "../../services/context.ts";
import type { Env } from "../../services/env.ts";
import { describeError, log } from "../../services/log.ts";
import { problemOf } from "../../services/problems.ts";
import { follow } from "./follow.ts";
import { type Signatory, signOnce } from "./sign.ts";

const CATCH_UP_DELAYS_MS = [250, 1000, 4000, 10_000];

/**
 * Owns one wallet's nonce. It stores nothing itself: what it has signed is in Postgres, beside the payouts,
 * so that no loss or restoring of one without the other can pay twice.
 */
export class Sender extends DurableObject<Env> implements SenderApi {
  readonly #inTurn = takingTurns();
  #tries: number[] = [];

  send(role: Role, id: string, call: ContractCall) {
    const keyless: Dispatch = { kind: "deferred", obstacle: "no_key" };
    return this.#as(role, keyless, (signatory) => signOnce(signatory, id, call, this.#inTurn));
  }

  follow(role: Role) {
    return this.#as(role, {}, follow);
  }

  /** The job comes only once a minute, and a payer is waiting. A nudge during these tries starts them afresh. */
  async #catchUp(signatory: Signatory): Promise<void> {
    const isRunning = this.#tries.length > 0;
    this.#tries = [...CATCH_UP_DELAYS_MS];
    if (isRunning) return;
    for (let delayMs = this.#tries[0]; delayMs !== undefined; delayMs = this.#tries[0]) {
      await scheduler.wait(delayMs);
      const tries = this.#tries;
      const { broadcast } = await follow(signatory).catch(() => ({ broadcast: 1 }));
      tries.splice(0, broadcast ? 1 : tries.length);
    }
  }

  async #as<Value>(
    role: Role,
    keyless: Value,
    work: (signatory: Signatory) => Promise<Value>,
  ): Promise<Answer<Value>> {
    try {
      const ctx = createContext(this.env, this.ctx);
      const key = ctx.config[SIGNING_KEYS[role]];
      if (!key) return { kind: "answered", value: keyless };
      const { node, chainId } = await openChain(ctx);
      const nudge = () => ctx.background("broadcast", this.#catchUp(signatory));
      const signatory: Signatory = { db: ctx.db, node, chainId, key, sender: node.addressOf(key), nudge };
      return { kind: "answered", value: await work(signatory) };
    } catch (error) {
      if (!(error instanceof WaybillError))
        log("object_failed", { object: "Sender", ...describeError(error) });
      return { kind: "refused", problem: problemOf(error) };
    }
  }
}
