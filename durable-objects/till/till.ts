import { DurableObject } from "cloudflare:workers";
import { DAY_MS } from "../../core/time.ts";
import type { Env } from "../../services/env.ts";
import type { Claimable, Claimant, TillApi } from "../../services/tokens/api.ts";
import { ObjectTables } from "../tables.ts";
import { STORAGE_FORMAT, TILL_TABLES } from "./schema.ts";

/** Decides who has each of a share of the blind tokens. */
export class Till extends DurableObject<Env> implements TillApi {
  readonly #tables = new ObjectTables(this.ctx.storage, TILL_TABLES, STORAGE_FORMAT);

  async claim(tokens: Claimable[], { pool, id }: Claimant, dead: string[]): Promise<Claimant[] | "expired"> {
    const soonest = Math.min(...tokens.map(({ redeemsUntil }) => redeemsUntil));
    // The edge has checked this too, but a request can wait there until its token is forgotten here.
    if (soonest <= Date.now()) return "expired";
    const others = tokens
      .flatMap(({ nullifier }) => this.#claimantOf(nullifier) ?? [])
      .filter((other) => other.id !== id && !dead.includes(other.id));
    if (others.length > 0) return others;
    for (const { nullifier, redeemsUntil } of tokens)
      this.#tables.write("replace into claims values (?, ?, ?, ?)", nullifier, pool, id, redeemsUntil);
    await this.#tables.wakeBy(soonest + DAY_MS);
    return [];
  }

  async read(nullifiers: string[]): Promise<(Claimant | null)[]> {
    return nullifiers.map((nullifier) => this.#claimantOf(nullifier));
  }

  async free(nullifiers: string[], id: string): Promise<void> {
    for (const nullifier of nullifiers) {
      if (this.#claimantOf(nullifier)?.id === id)
        this.#tables.write("delete from claims where nullifier = ?", nullifier);
    }
  }

  override alarm(): Promise<void> {
    return this.#tables.expire();
  }

  #claimantOf(nullifier: string): Claimant | null {
    const query = "select pool, spend_id as id from claims where nullifier = ?";
    return this.#tables.read<{ pool: string; id: string }>(query, nullifier)[0] ?? null;
  }
}
