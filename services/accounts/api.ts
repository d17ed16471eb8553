import type { Pass } from "../../core/account/access.ts";
import type { Admission, Application } from "../../core/account/admit.ts";
import type { KeyState, Movement, Totals } from "../../core/account/book.ts";
import type { Moved } from "../../core/account/credit.ts";
import type { Actor, Refusal } from "../../core/account/journal.ts";
import type { Purchase } from "../../core/account/purchase.ts";
import type { RuleName } from "../../core/account/rules.ts";
import type { Abandonment, Settlement } from "../../core/account/settle.ts";
import type { Generation } from "../../core/calls/generation.ts";
import type { Problem } from "../../core/errors.ts";
import type { Permission } from "../../core/keys/permissions.ts";
import type { Pico } from "../../core/money/pico.ts";
import type { TokenSpend } from "../../core/tokens/spend.ts";

export type Answer<Value> = Refusal | { kind: "answered"; value: Value };

/** The refusal of an object that an alarm woke with empty storage: it cannot tell whose it is, and has done nothing. */
export const NAMELESS = "account_unavailable";

/** A step of a model call's payment. These are the only questions on the hot path. */
export type PaymentStep =
  | { type: "admit"; application: Application }
  | { type: "settle"; generation: Generation; opening?: number }
  | { type: "release"; id: string; generation: Generation | null }
  /** For a stream that has run a while: whether its agent has been stopped. */
  | { type: "watch"; id: string }
  /** A pool's, in place of admit and settle. */
  | { type: "open_spend"; id: string; expiresAt: number }
  | { type: "commit_spend"; id: string; openedAt: number; spend: TokenSpend; generation: Generation | null };

export interface StepResults {
  admit: Admission;
  settle: Settlement;
  release: null;
  watch: Problem | null;
  /** When the hold was opened. */
  open_spend: number;
  commit_spend: "committed" | "no_hold";
}

export type StepAnswer = Answer<StepResults[PaymentStep["type"]]>;

/** The Account object's methods. A failed call may have committed, so each is safe to repeat. */
export interface AccountApi {
  /** The remedy for `NAMELESS`. */
  learnName(accountId: string): Promise<void>;

  /** Takes the steps in order, and answers each. */
  pay(steps: PaymentStep[]): Promise<Answer<StepAnswer[]>>;
  abandon(callId: string, isDead: boolean): Promise<Answer<Abandonment>>;
  expireHolds(): Promise<Answer<number>>;
  /** Answers with what it charged, once Postgres has that. */
  buyTokens(purchase: Purchase): Promise<Answer<Pico>>;
  /** Moves its postings toward their targets, and answers once Postgres has that. */
  post(): Promise<Answer<null>>;

  authorize(pass: Pass, permission: Permission): Promise<Answer<KeyState>>;
  /** Runs one of `RULES`. `decideAt` gives it its types. */
  decide(rule: RuleName, args: unknown[]): Promise<Answer<unknown>>;
  hasKeys(hashes: string[]): Promise<Answer<boolean[]>>;
  /** From now on, ADMIT turns away a plan made under an older version. */
  noteSettings(version: number): Promise<Answer<null>>;

  moveBalance(movement: Movement, actor: Actor): Promise<Answer<Moved>>;
  /** Its `settingsVersion` is the one that ADMIT asks for: see `versionForCalls`. */
  totals(): Promise<Answer<Totals>>;
  /** Answers with the present totals, once Postgres has every entry that they include. */
  ship(): Promise<Answer<Shipped>>;
}

export interface Shipped {
  totals: Totals;
  entries: number;
}
