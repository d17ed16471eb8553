import { DurableObject } from "cloudflare:workers";
import { BLOCK_BYTES, blocksOf, MAX_BLOCKS_PER_KEY } from "../../core/cache/limits.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { CacheApi } from "../../services/cache/api.ts";
import type { Env } from "../../services/env.ts";
import { ObjectTables } from "../tables.ts";
import { CACHE_TABLES, STORAGE_FORMAT } from "./schema.ts";

const BLOCKS = `select total((length(sealed) + ${BLOCK_BYTES - 1}) / ${BLOCK_BYTES}) as blocks from entries`;

/** One API key's cached replies. It is sent only digests and sealed bytes. */
export class Cache extends DurableObject<Env> implements CacheApi {
  readonly #tables = new ObjectTables(this.ctx.storage, CACHE_TABLES, STORAGE_FORMAT);
  /** The room in use. Counting it reads every row, so that is done only after a restart. */
  #blocks: number | null = null;

  async read(id: string): Promise<Uint8Array | null> {
    const [row] = this.#tables.read<{ sealed: ArrayBuffer }>("select sealed from entries where id = ?", id);
    return row ? new Uint8Array(row.sealed) : null;
  }

  async write(id: string, sealed: Uint8Array, expiresAt: number): Promise<boolean> {
    this.#blocks ??= this.#count(BLOCKS);
    const blocks = this.#blocks - this.#count(`${BLOCKS} where id = ?`, id) + blocksOf(sealed);
    if (blocks > MAX_BLOCKS_PER_KEY) return false;
    this.#tables.write("replace into entries values (?, ?, ?)", id, expiresAt, sealed);
    this.#blocks = blocks;
    await this.#tables.wakeBy(expiresAt);
    return true;
  }

  override alarm(): Promise<void> {
    // A busy key has an alarm for each write, so only the rows that it may delete are counted.
    const soon = Date.now() + SECOND_MS;
    const due = () => this.#count(`${BLOCKS} where expires_at <= ?`, soon);
    const before = due();
    // It deletes before its first await, so no write comes between the two counts.
    const expiry = this.#tables.expire();
    if (this.#blocks !== null) this.#blocks -= before - due();
    return expiry;
  }

  #count(query: string, ...values: unknown[]): number {
    return this.#tables.read<{ blocks: number }>(query, ...values)[0]?.blocks ?? 0;
  }
}
