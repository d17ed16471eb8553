import { appOf } from "../../core/apps/app.ts";
import type { Generation } from "../../core/calls/generation.ts";
import type { Payer } from "../calls/payer.ts";

export interface AppHeaders {
  referer?: string;
  title?: string;
}

/** Puts the app on each call's record. The headers are read only then, when the call's lane is known. */
export function withApp(payer: Payer, { referer, title }: AppHeaders): Payer {
  if (!referer && !title) return payer;
  const named = (generation: Generation) =>
    generation.lane ? generation : { ...generation, app: appOf(referer, title) };
  return {
    ...payer,
    settle: (generation) => payer.settle(named(generation)),
    release: (id, generation) => payer.release(id, generation && named(generation)),
  };
}
