import { Buffer } from "node:buffer";
import { fail } from "../../core/errors.ts";
import { MAX_REPLAYED_STREAM_BYTES } from "../../core/limits.ts";
import type { Keeper, SignedReply } from "../calls/keeper.ts";
import type { Payer } from "../calls/payer.ts";
import { type Order, runCall } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import type { GuardedKey } from "./guarded-key.ts";

/** Runs the call that has claimed a key. It leaves its reply there if it is charged, and frees the key if not. */
export async function runClaimed(ctx: Context, key: GuardedKey, callId: string, order: Order) {
  const keeper = new ReplyKeeper(key, callId);
  const payer: Payer = {
    ...order.payer,
    async settle(generation) {
      const settlement = await order.payer.settle(generation);
      // A retry that comes sooner than this asks the account instead.
      if (settlement.kind === "settled") ctx.background("idempotency", keeper.confirm());
      return settlement;
    },
    // A stream can fail after its status has gone out, and then nothing is thrown.
    release: (id, generation) => order.payer.release(id, generation).finally(() => keeper.giveUp()),
  };
  try {
    return await runCall(ctx, { ...order, payer, keeper });
  } catch (error) {
    await keeper.giveUp();
    throw error;
  }
}

class ReplyKeeper implements Keeper {
  readonly callId: string;
  readonly #key: GuardedKey;
  /** Null once the stream has outgrown the limit. */
  #streamed: Uint8Array[] | null = [];
  #streamedBytes = 0;
  #state: "running" | "kept" | "not_kept" | "freed" = "running";

  constructor(key: GuardedKey, callId: string) {
    this.#key = key;
    this.callId = callId;
  }

  streamed(bytes: Uint8Array): void {
    this.#streamedBytes += bytes.length;
    if (this.#streamedBytes > MAX_REPLAYED_STREAM_BYTES) this.#streamed = null;
    this.#streamed?.push(bytes);
  }

  async keep({ headers, receipt, body: last, shapedBy, refusal }: SignedReply): Promise<void> {
    const earlier = this.#streamed;
    const body = !earlier ? new Uint8Array() : earlier.length > 0 ? Buffer.concat([...earlier, last]) : last;
    const head = { headers, receipt, refusal, shapedBy: shapedBy && this.#key.fingerprint(shapedBy) };
    // Without its Guard the call is charged all the same, or flooding a Guard would buy free streams.
    // A retry then learns of the charge from the account.
    const isOurs = await this.#key.keep(this.callId, head, body).catch(() => null);
    this.#state = isOurs ? "kept" : "not_kept";
    if (isOurs === false) fail("conflict", "A retry has taken over the Idempotency-Key.");
  }

  async confirm(): Promise<void> {
    if (this.#state === "kept") await this.#key.confirm(this.callId);
  }

  /** Once a charge has been tried it may have committed, and only the account can tell. */
  async giveUp(): Promise<void> {
    if (this.#state !== "running") return;
    this.#state = "freed";
    // If this fails too, a retry finds that the call was not charged.
    await this.#key.free(this.callId).catch(() => null);
  }
}
