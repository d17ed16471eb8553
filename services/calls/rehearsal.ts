import type { Context } from "../context.ts";
import type { Admitted } from "./admission.ts";
import { type Payer, Planned } from "./payer.ts";
import { type Order, runCall } from "./pipeline.ts";

type Onlooker = Omit<Payer, "admit" | "settle" | "release">;

/** Plans a call without admitting it. It throws whatever planning would, or a cap that `capped` puts over its payer. */
export async function rehearse(
  ctx: Context,
  order: Omit<Order, "payer">,
  onlooker: Onlooker,
  capped = (payer: Payer) => payer,
): Promise<Admitted> {
  const payer: Payer = {
    ...onlooker,
    async admit(application) {
      // As ADMIT would, since this isolate's copy of the account's settings may be old.
      const settingsVersion = await onlooker.settingsVersion();
      if (settingsVersion > application.settingsVersion || onlooker.line() !== application.line)
        return { kind: "stale", settingsVersion };
      throw new Planned();
    },
    settle: async () => ({ kind: "no_hold" }),
    release: async () => {},
  };
  const plans: Admitted[] = [];
  await runCall(ctx, { ...order, payer: capped(payer), onPlanned: (planned) => plans.push(planned) }).catch(
    (error) => {
      if (!(error instanceof Planned)) throw error;
    },
  );
  const planned = plans.at(-1);
  if (!planned) throw new RangeError("a rehearsal ended with no plan");
  return planned;
}
