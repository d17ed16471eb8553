import { fail, type Problem } from "../../core/errors.ts";
import type { Context } from "../context.ts";
import type { Sealer } from "../keyring/sealer.ts";
import type { KeyBearer } from "../keys/api-keys.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import type { Claim, GuardApi } from "./api.ts";

/** A row of an object holds 2 MB, and a call to it carries 32. */
const PART_BYTES = 1024 * 1024;
const PARTS_A_TRIP = 8;

/** The first part of a stored reply. */
export interface Head {
  headers: Record<string, string>;
  receipt: string;
  /** A digest of the settings that shaped it, if any did. */
  shapedBy?: string;
  /** The error that stood in its place, if a guardrail stopped it. */
  refusal?: Problem;
}

/** One idempotency key of one API key, at its Guard. Everything is digested or sealed before it goes there. */
export class GuardedKey {
  readonly #ctx: Context;
  readonly #sealer: Sealer;
  readonly #id: string;
  readonly #guardName: string;

  constructor(ctx: Context, caller: Pick<KeyBearer, "sealer">, idempotencyKey: string) {
    this.#ctx = ctx;
    this.#sealer = caller.sealer("idempotency");
    this.#id = this.#sealer.digest("key", idempotencyKey);
    // An API key has 16 Guards: a new object for each call would be slow to make, and one alone would fill up.
    this.#guardName = this.#sealer.digest("guard", this.#id.charAt(0));
  }

  fingerprint(request: string): string {
    return this.#sealer.digest("request", request);
  }

  claim(callId: string, fingerprint: string, dead: Claim | null): Promise<Claim> {
    return this.#ask((guard) => guard.claim({ id: this.#id, callId }, fingerprint, dead));
  }

  read(): Promise<Claim | null> {
    return this.#ask((guard) => guard.read(this.#id));
  }

  /** False if the key is no longer this call's. */
  async keep(callId: string, head: Head, body: Uint8Array): Promise<boolean> {
    const parts: (string | Uint8Array)[] = [JSON.stringify(head)];
    for (let at = 0; at < body.length; at += PART_BYTES) parts.push(body.subarray(at, at + PART_BYTES));
    for (let first = 0; first < parts.length; first += PARTS_A_TRIP) {
      const sealed = parts
        .slice(first, first + PARTS_A_TRIP)
        .map((part, offset) => this.#sealer.seal(`${callId} ${first + offset}`, part));
      const ticket = { id: this.#id, callId };
      if (!(await this.#ask((guard) => guard.keep(ticket, first, sealed, parts.length)))) return false;
    }
    return true;
  }

  confirm(callId: string): Promise<void> {
    return this.#ask((guard) => guard.confirm({ id: this.#id, callId }));
  }

  free(callId: string): Promise<void> {
    return this.#ask((guard) => guard.free({ id: this.#id, callId }));
  }

  async head(callId: string): Promise<Head> {
    return JSON.parse((await this.#part(callId, 0)).toString());
  }

  /** Each part is fetched when the reader is ready for it. */
  body({ callId, parts }: Claim): ReadableStream<Uint8Array> {
    let index = 0;
    return new ReadableStream({
      pull: async (stream) =>
        ++index < parts ? stream.enqueue(await this.#part(callId, index)) : stream.close(),
    });
  }

  async #part(callId: string, index: number) {
    const sealed = await this.#ask((guard) => guard.part(callId, index));
    if (sealed) return this.#sealer.open(`${callId} ${index}`, sealed);
    return fail("conflict", "The Idempotency-Key expired just now. The same request would be a new call.");
  }

  async #ask<Value>(question: (guard: GuardApi) => Promise<Value>): Promise<Value> {
    try {
      return await withRetries(() => question(this.#ctx.env.GUARDS.getByName(this.#guardName)));
    } catch (error) {
      log("object_failed", { object: "Guard", ...describeError(error) });
      const message =
        "The Idempotency-Key could not be checked, so no call was made. Try again shortly, with the same key.";
      // An earlier request under this key may have been.
      return fail("guard_unavailable", message, {
        retryAfter: "1",
        billing: "This request was not charged.",
      });
    }
  }
}
