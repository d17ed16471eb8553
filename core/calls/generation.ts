import type { App } from "../apps/app.ts";
import type { OwnKeyUse } from "../byok/own-key.ts";
import type { PrivateLane } from "../lanes/lanes.ts";
import type { Usage } from "../money/cost.ts";
import type { Pico } from "../money/pico.ts";
import type { FairPrice } from "../refunds/rules.ts";
import type { Attempt } from "./attempt.ts";
import type { FinishReason } from "./meter.ts";
import type { Operation } from "./request.ts";

/** The paperwork of one call. It holds no content. */
export interface Generation {
  id: string;
  operation: Operation;
  model: string;
  /** Null, like the receipt, when no provider served the call. */
  provider: string | null;
  receipt: string | null;
  streamed: boolean;
  complete: boolean;
  cancelled: boolean;
  finishReason: FinishReason | null;
  nativeFinishReason: string | null;
  usage: Usage;
  usageEstimated: boolean;
  /** What the payer was charged. */
  costPico: Pico;
  /** The part of the price that no cap had room for. The operator bears it. */
  uncoveredPico: Pico;
  /** The price without the operator's margin. */
  providerCostPico: Pico;
  /** The price of its usage at the listed rates, before a discount or the response cache. Absent if unserved. */
  listPico?: Pico;
  /** How much lower that is for the provider's prompt cache. Below zero if it wrote more than it read. */
  promptCachePico?: Pico;
  /** Null unless it was served on the account's own key. `costPico` is then only the margin. */
  byok: OwnKeyUse | null;
  attempts: Attempt[];
  firstTokenMs: number | null;
  durationMs: number;
  /** Absent for a call that a request made. */
  source?: Source;
  /** Absent on the public lane. */
  lane?: PrivateLane;
  /** Absent unless the response cache served it. */
  cached?: true;
  /** Absent unless the caller named one, and always on a private lane. */
  app?: App;
  /** Absent unless it is one of several calls for one request. A repair is a part of the call that it repairs. */
  leg?: { role: LegRole; partOf: string };
  /** Absent unless something went wrong that may earn it a refund. */
  fairPrices?: FairPrice[];
  /** As its receipt has it. */
  decisionTag?: string;
  /** Absent unless the caller asked for its answer to be checked. */
  jsonCheck?: (typeof CHECK_RESULTS)[number];
}

export const LEG_ROLES = ["embedding", "answer", "member", "judge", "dual", "repair"] as const;
export type LegRole = (typeof LEG_ROLES)[number];

export const CHECK_RESULTS = ["valid", "invalid", "unchecked"] as const;

/** The batch, schedule or courier binding that made a call. */
export interface Source {
  id: string;
  discountBps: number;
}

/** The form of every generation's id. */
export const GENERATION_ID = /^gen-[0-9a-f]{32}$/;
