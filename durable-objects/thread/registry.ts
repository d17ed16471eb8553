import { MINUTE_MS } from "../../core/time.ts";
import { forgetThread, recordThread, threadKeyId } from "../../db/queries/courier-threads.ts";
import { timeOrderedHex } from "../../services/bytes.ts";
import type { Shop } from "./shop.ts";

/** The sweep runs this often, so it is no use telling it of a smaller change. */
const GRAIN_MS = 10 * MINUTE_MS;
const TIME_DIGITS = 12;

/** Before any key that is made from now on. */
const nextKeyId = (id: string) => threadKeyId(id, timeOrderedHex(Date.now()).slice(0, TIME_DIGITS));

/** Tells Postgres when the thread is next due, and deletes the data keys that it has let go of. */
export class Registry {
  #last: { dueAt: number; keyId: string | undefined } | null = null;

  /** Postgres may have been changed since the last record, by the operator or by a key that came and went. */
  doubt(): void {
    this.#last = null;
  }

  async record({ ctx, store, vault }: Shop, dueAt: number, bindingAt: number | null): Promise<void> {
    const { session } = store;
    const { keyId, nextId } = await vault.betweenKeys(() => ({
      keyId: store.dataKeys.first()?.id,
      nextId: nextKeyId(session.id),
    }));
    const last = this.#last;
    if (last && last.keyId === keyId && dueAt >= last.dueAt && dueAt < last.dueAt + GRAIN_MS) return;
    await recordThread(ctx.db, session, { dueAt, bindingAt }, keyId ?? nextId);
    this.#last = { dueAt, keyId };
  }

  forget({ ctx }: Shop, id: string): Promise<void> {
    this.doubt();
    return forgetThread(ctx.db, id, nextKeyId(id));
  }
}
