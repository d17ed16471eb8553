import type { Plan, PlanInput } from "../../core/routing/plan.ts";
import { send } from "../egress.ts";
import type { Exchange } from "./exchange.ts";

/** Where a call gets its provider's reply. */
export interface Upstream {
  send: typeof send;
  /** For the caller. */
  headers?: Record<string, string>;
  /** Given each part of a reply's body, which is valid only until this returns. */
  received?(exchange: Exchange, part: Uint8Array | string): void;
  /** Called when a reply has ended well and been paid for, before the caller has its end. It must not throw. */
  served?(exchange: Exchange): Promise<void>;
}

export const PROVIDERS: Upstream = { send };

/** What the response cache has for a request. The plan then says whether that can be used. */
export interface Lookup extends Pick<PlanInput, "hasAnswered"> {
  upstreamFor(plan: Plan): Upstream;
}
