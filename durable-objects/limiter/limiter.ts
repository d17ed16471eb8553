import { DurableObject } from "cloudflare:workers";
import { MINUTE_MS } from "../../core/time.ts";
import type { Env } from "../../services/env.ts";
import type { LimiterApi } from "../../services/limiter/api.ts";
import { ObjectTables } from "../tables.ts";
import { CLOCK_MARGIN_MS, LIMITER_TABLES, STORAGE_FORMAT } from "./schema.ts";

/** Counts requests in memory, and stores claims. It is sent only keyed digests. */
export class Limiter extends DurableObject<Env> implements LimiterApi {
  readonly #tables = new ObjectTables(this.ctx.storage, LIMITER_TABLES, STORAGE_FORMAT);
  /** A caller's minute starts with its first request. A restart forgives what is left of it. */
  readonly #minutes = new Map<string, { count: number; endsAt: number }>();

  async take(caller: string, rpm: number, wanted: number) {
    const now = Date.now();
    if (this.#minutes.size === 0) this.#sweepLater();
    let minute = this.#minutes.get(caller);
    if (!minute || minute.endsAt <= now) {
      minute = { count: 0, endsAt: now + MINUTE_MS };
      this.#minutes.set(caller, minute);
    }
    const granted = Math.max(0, Math.min(wanted, rpm - minute.count));
    minute.count += granted;
    return { granted, lastsMs: minute.endsAt - now };
  }

  async claim(id: string, expiresAt: number): Promise<boolean> {
    // A request that was slow to get here may have outlived the claim of its first copy.
    if (expiresAt <= Date.now()) return false;
    if (this.#tables.read("select 1 from claims where id = ?", id).length > 0) return false;
    await this.note(id, expiresAt);
    return true;
  }

  async note(id: string, expiresAt: number): Promise<void> {
    this.#tables.write("replace into claims values (?, ?)", id, expiresAt);
    await this.#tables.wakeBy(expiresAt + CLOCK_MARGIN_MS);
  }

  async isNoted(id: string): Promise<boolean> {
    return (
      this.#tables.read("select 1 from claims where id = ? and expires_at > ?", id, Date.now()).length > 0
    );
  }

  override alarm(): Promise<void> {
    return this.#tables.expire();
  }

  /** The timer also keeps the object in memory, which it would leave after ten idle seconds. */
  #sweepLater(): void {
    setTimeout(() => {
      for (const [caller, { endsAt }] of this.#minutes)
        if (endsAt <= Date.now()) this.#minutes.delete(caller);
      if (this.#minutes.size > 0) this.#sweepLater();
    }, MINUTE_MS);
  }
}
