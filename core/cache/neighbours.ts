import { MAX_VECTORS } from "./limits.ts";
import { isNear } from "./wording.ts";

interface Neighbour {
  /** The entry that answers it. */
  id: string;
  vector: Uint16Array;
  expiresAt: number;
}

/** The vectors of stored requests, each under a digest of all that a near one must share with it. */
export class Neighbours {
  readonly #byGroup = new Map<string, Neighbour>();
  #nextExpiry = Infinity;

  get size(): number {
    return this.#byGroup.size;
  }

  /** It replaces the group's earlier one. When there are too many, the oldest goes. */
  add(group: string, neighbour: Neighbour): void {
    this.#byGroup.delete(group);
    this.#byGroup.set(group, neighbour);
    this.#nextExpiry = Math.min(this.#nextExpiry, neighbour.expiresAt);
    const [oldest = group] = this.#byGroup.keys();
    if (this.size > MAX_VECTORS) this.#byGroup.delete(oldest);
  }

  /** The id of an entry whose request is near. */
  find(group: string, vector: Uint16Array): string | undefined {
    const neighbour = this.#byGroup.get(group);
    return neighbour && isNear(neighbour.vector, vector) ? neighbour.id : undefined;
  }

  expire(now: number): void {
    if (now < this.#nextExpiry) return;
    this.#nextExpiry = Infinity;
    for (const [group, { expiresAt }] of this.#byGroup) {
      if (expiresAt <= now) this.#byGroup.delete(group);
      else this.#nextExpiry = Math.min(this.#nextExpiry, expiresAt);
    }
  }
}
