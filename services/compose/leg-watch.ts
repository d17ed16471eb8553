import type { Generation, LegRole } from "../../core/calls/generation.ts";
import type { Leg } from "../../core/compose/leg.ts";
import { WaybillError } from "../../core/errors.ts";
import type { Payer } from "../calls/payer.ts";
import { describeError, log } from "../log.ts";
import { problemOf } from "../problems.ts";

/** Marks a call as a leg, and learns from its payer what became of the money, however the call ends. */
export class LegWatch {
  readonly #leg: NonNullable<Generation["leg"]>;
  #billing: Leg["billing"] = "not_charged";
  #generation: Generation | null = null;

  constructor(role: LegRole, partOf: string) {
    this.#leg = { role, partOf };
  }

  static charged(role: LegRole, generation: Generation | null, headers = new Headers()): Leg {
    return {
      role,
      billing: "charged",
      id: generation?.id ?? null,
      model: generation?.model ?? null,
      provider: generation?.provider ?? null,
      cost_pico: String(generation?.costPico ?? 0),
      receipt: generation?.receipt ?? null,
      salt: headers.get("x-receipt-salt"),
      dropped: headers.get("x-waybill-dropped") ?? undefined,
    };
  }

  over(payer: Payer): Payer {
    const leg = this.#leg;
    return {
      ...payer,
      settle: async (generation) => {
        [this.#generation, this.#billing] = [generation, "unconfirmed"];
        const settlement = await payer.settle({ ...generation, leg });
        this.#billing = settlement.kind === "settled" ? "charged" : "not_charged";
        return settlement;
      },
      release: (id, generation) => {
        this.#generation ??= generation;
        return payer.release(id, generation && { ...generation, leg });
      },
    };
  }

  served({ headers }: Response): Leg {
    return LegWatch.charged(this.#leg.role, this.#generation, headers);
  }

  failed(thrown: unknown): Leg {
    if (!(thrown instanceof WaybillError))
      log("background_failed", { task: "leg", ...describeError(thrown) });
    const { type, message, headers } = problemOf(thrown);
    const leg = LegWatch.charged(this.#leg.role, this.#generation, new Headers(headers));
    const unpaid = this.#billing !== "charged" && { cost_pico: "0", receipt: null };
    return { ...leg, billing: this.#billing, ...unpaid, error: { type, message } };
  }
}
