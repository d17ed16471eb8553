import { Buffer } from "node:buffer";
import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import { MAX_ENTRY_BYTES, STORE_TIMEOUT_MS } from "../../core/cache/limits.ts";
import type { Context } from "../context.ts";
import type { Sealer } from "../keyring/sealer.ts";
import type { KeyBearer } from "../keys/api-keys.ts";
import { describeError, log } from "../log.ts";
import type { CacheApi } from "./api.ts";
import { redisStore } from "./redis.ts";

/** The version of what is sealed: a line of JSON, then the body, deflated. It is in every name, so another version's entry is never found. */
const ENTRY_FORMAT = "1";

/** A provider's reply, as it was sent. */
export interface Entry {
  /** A digest of the offer that gave it. */
  offer: string;
  storedAt: number;
  expiresAt: number;
  body: Uint8Array;
}

class StoreTimeout extends Error {
  override readonly name = "StoreTimeout";
}

/** One API key's entries. Whatever goes wrong here is logged, and is a miss. */
export class Entries {
  readonly #sealer: Sealer;
  readonly #store: CacheApi;
  readonly #storeKind: string;
  /** A store that has failed is not waited for twice in one call. */
  #hasFailed = false;

  constructor({ env, config }: Context, caller: KeyBearer) {
    this.#sealer = caller.sealer("cache");
    const owner = this.#sealer.digest("owner");
    const redis = redisStore(config, owner);
    this.#store = redis ?? env.CACHES.getByName(owner);
    this.#storeKind = redis ? "Redis" : "Cache";
  }

  digest(...parts: string[]): string {
    return this.#sealer.digest(ENTRY_FORMAT, ...parts);
  }

  async read(id: string): Promise<Entry | null> {
    const sealed = await this.#ask((store) => store.read(id));
    if (!sealed) return null;
    try {
      const plain = inflateRawSync(this.#sealer.open(id, sealed));
      const end = plain.indexOf("\n");
      return { ...JSON.parse(plain.toString("utf8", 0, end)), body: plain.subarray(end + 1) };
    } catch (error) {
      return this.#report(error);
    }
  }

  /** Whether it was stored. */
  async write(id: string, { body, ...head }: Entry): Promise<boolean> {
    const isStored = await this.#ask(async (store) => {
      // A stream repeats its envelope around every few characters.
      const plain = Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), body]);
      const sealed = this.#sealer.seal(id, deflateRawSync(plain, { level: constants.Z_BEST_SPEED }));
      return sealed.length <= MAX_ENTRY_BYTES && store.write(id, sealed, head.expiresAt);
    });
    return isStored === true;
  }

  async #ask<Value>(question: (store: CacheApi) => Promise<Value>): Promise<Value | null> {
    if (this.#hasFailed) return null;
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => late.reject(new StoreTimeout()), STORE_TIMEOUT_MS);
    try {
      return await Promise.race([question(this.#store), late.promise]);
    } catch (error) {
      this.#hasFailed = true;
      return this.#report(error);
    } finally {
      clearTimeout(timer);
    }
  }

  #report(error: unknown): null {
    log("object_failed", { object: this.#storeKind, ...describeError(error) });
    return null;
  }
}
