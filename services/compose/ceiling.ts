import { upstreamPico } from "../../core/byok/own-key.ts";
import { maxPico, type Pico } from "../../core/money/pico.ts";
import { withCeiling } from "../calls/ceiling.ts";
import type { Payer } from "../calls/payer.ts";

/** One X-Waybill-Max-Cost over all the calls of a request, whether they run together or in turn. */
export class SharedCeiling {
  readonly #ceilingPico: Pico | null;
  /** By call: its worst case while it runs, and then its cost. */
  readonly #taken = new Map<string, Pico>();
  /** Calls that have been charged, or may have been. */
  readonly #billed = new Set<string>();

  constructor(ceilingPico: Pico | null) {
    this.#ceilingPico = ceilingPico;
  }

  /** `withCeiling` decides and passes on without a wait, so no two calls can take the same room. */
  over(payer: Payer): Payer {
    const ceilingPico = this.#ceilingPico;
    if (ceilingPico === null) return payer;
    const roomFor = (id: string) => {
      let roomPico = ceilingPico;
      for (const [other, pico] of this.#taken) if (other !== id) roomPico -= pico;
      return maxPico(roomPico, 0n);
    };
    return {
      ...payer,
      admit: (application) => {
        const roomPico = roomFor(application.id);
        const name = roomPico < ceilingPico ? "what its other legs leave of" : "its";
        return withCeiling(this.#taking(payer), roomPico, `${name} X-Waybill-Max-Cost`).admit(application);
      },
      settle: (generation) => {
        const { id, costPico, byok } = generation;
        const [roomPico, billedPico] = [roomFor(id), upstreamPico(byok)];
        // A cost that is sent back to be signed for less keeps the room that it was told of.
        this.#taken.set(
          id,
          costPico + billedPico > roomPico ? maxPico(roomPico, billedPico) : costPico + billedPico,
        );
        this.#billed.add(id);
        return withCeiling(payer, roomPico, "its X-Waybill-Max-Cost").settle(generation);
      },
      release: (id, generation) => {
        if (!this.#billed.has(id)) this.#taken.delete(id);
        return payer.release(id, generation);
      },
    };
  }

  #taking(payer: Payer): Payer {
    return {
      ...payer,
      admit: async (application) => {
        const { id, stake } = application;
        this.#taken.set(id, stake.amountPico + stake.byokPico);
        let isHeld = false;
        try {
          const admission = await payer.admit(application);
          isHeld = admission.kind === "held" || admission.kind === "held_lesser";
          return admission;
        } finally {
          if (!isHeld) this.#taken.delete(id);
        }
      },
    };
  }
}
