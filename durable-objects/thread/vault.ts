import { takingTurns } from "../../core/turns.ts";
import { addThreadKey, type ThreadRow, threadKeyId } from "../../db/queries/courier-threads.ts";
import { timeOrderedHex } from "../../services/bytes.ts";
import type { Context } from "../../services/context.ts";
import { newDataKey, openDataKey } from "../../services/keyring/data-keys.ts";
import type { Sealer } from "../../services/keyring/sealer.ts";
import type { Sealed, ThreadStore } from "./store.ts";

/** A thread's data key. It lasts only while something is sealed, so a restored copy of the object opens nothing older. */
export class Vault {
  readonly #store: ThreadStore;
  readonly #inTurn = takingTurns();
  #sealer: Sealer | null = null;

  constructor(store: ThreadStore) {
    this.#store = store;
  }

  /** Comes before any sealing or reading, which can then be a part of one commit. */
  unlock(ctx: Context, thread: ThreadRow): Promise<void> {
    return this.#inTurn(async () => {
      this.#sealer ??= (await this.#open(ctx)) ?? (await this.#make(ctx, thread));
    });
  }

  /** Reads while no key is being made. One that is may be in Postgres, and not yet here. */
  betweenKeys<Value>(read: () => Value): Promise<Value> {
    return this.#inTurn(async () => read());
  }

  seal(place: string, value: unknown): Uint8Array {
    return this.#unlocked.seal(place, JSON.stringify(value));
  }

  read<Value>(place: string, sealed: Sealed): Value | null {
    return sealed && JSON.parse(this.#unlocked.open(place, sealed).toString());
  }

  /** Lets go of a key that seals nothing, and says if it did. Nobody may be between `unlock` and `seal`. */
  retire(): boolean {
    if (this.#store.hasSealed) return false;
    this.#sealer = null;
    if (!this.#store.dataKeys.first()) return false;
    this.#store.dataKeys.delete("true");
    return true;
  }

  get #unlocked(): Sealer {
    if (!this.#sealer) throw new RangeError("the vault is locked");
    return this.#sealer;
  }

  async #open(ctx: Context): Promise<Sealer | null> {
    const key = this.#store.dataKeys.first();
    if (!key) return null;
    const sealer = await openDataKey(ctx, key.id);
    if (!sealer) {
      this.#store.forgetSealed();
      this.#store.dataKeys.delete("true");
    }
    return sealer;
  }

  async #make(ctx: Context, thread: ThreadRow): Promise<Sealer> {
    const { row, sealer } = newDataKey(ctx, threadKeyId(thread.id, timeOrderedHex(Date.now())), null);
    await addThreadKey(ctx.db, thread, row);
    this.#store.dataKeys.put({ id: row.id });
    return sealer;
  }
}
