import { fail } from "../../core/errors.ts";
import type { Payer } from "../calls/payer.ts";

/** Holds calls between ADMIT and their providers until all are admitted. If one is refused, none starts. */
export class StartLine {
  #missing: number;
  readonly #mayStart = Promise.withResolvers<boolean>();
  /** The error of the call that was refused first. */
  refusal: { error: unknown } | null = null;

  constructor(calls: number) {
    this.#missing = calls;
  }

  over(payer: Payer): Payer {
    return {
      ...payer,
      admit: async (application) => {
        const admission = await payer.admit(application);
        if (admission.kind !== "held" && admission.kind !== "held_lesser") return admission;
        if (--this.#missing === 0) this.#mayStart.resolve(true);
        if (await this.#mayStart.promise) return admission;
        await payer.release(application.id, null);
        return fail("conflict", "It was not started, because another leg was refused.");
      },
    };
  }

  /** For any call's failure. After the start it changes nothing. */
  noteFailure(error: unknown): void {
    if (this.#missing === 0) return;
    this.refusal ??= { error };
    this.#mayStart.resolve(false);
  }
}
