import type { Admission, Application } from "../../core/account/admit.ts";
import type { KeyState, Movement, Totals } from "../../core/account/book.ts";
import type { Moved } from "../../core/account/credit.ts";
import type { Actor, Refusal } from "../../core/account/journal.ts";
import type { KeyPage, KeyQuery, NewKey } from "../../core/account/keys.ts";
import type { Purchase } from "../../core/account/purchase.ts";
import type { Abandonment, Settlement } from "../../core/account/settle.ts";
import type { Generation } from "../../core/calls/generation.ts";
import type { KeyEdit, Permission } from "../../core/keys/settings.ts";
import type { Pico } from "../../core/money/pico.ts";
import type { TokenSpend } from "../../core/tokens/spend.ts";

export type Answer<Value> = Refusal | { kind: "answered"; value: Value };

/** The refusal of an object that an alarm woke with empty storage: it cannot tell whose it is, and has done nothing. */
export const NAMELESS = "account_unavailable";

/** A step of a model call's payment. These are the only questions on the hot path. */
export type PaymentStep =
  | { type: "admit"; application: Application }
  | { type: "settle"; generation: Generation }
  | { type: "release"; id: string; generation: Generation | null }
  /** A pool's, in place of admit and settle. */
  | { type: "open_spend"; id: string; expiresAt: number }
  | { type: "commit_spend"; id: string; openedAt: number; spend: TokenSpend; generation: Generation | null };

export interface StepResults {
  admit: Admission;
  settle: Settlement;
  release: null;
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

  authorize(keyHash: string, permission: Permission): Promise<Answer<KeyState>>;
  createKey(fields: NewKey, actor: Actor): Promise<Answer<KeyState>>;
  editKey(hash: string, edit: KeyEdit, actor: Actor): Promise<Answer<KeyState>>;
  deleteKey(hash: string, actor: Actor): Promise<Answer<null>>;
  readKey(hash: string): Promise<Answer<KeyState>>;
  listKeys(query: KeyQuery): Promise<Answer<KeyPage>>;
  hasKeys(hashes: string[]): Promise<Answer<boolean[]>>;
  /** From now on, ADMIT turns away a plan made under an older version. */
  noteSettings(version: number): Promise<Answer<null>>;

  moveBalance(movement: Movement, actor: Actor): Promise<Answer<Moved>>;
  totals(): Promise<Answer<Totals>>;
  /** Answers with the present totals, once Postgres has every entry that they include. */
  ship(): Promise<Answer<Shipped>>;
}

export interface Shipped {
  totals: Totals;
  entries: number;
}
