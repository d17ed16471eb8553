import type { Generation } from "../calls/generation.ts";
import type { ErrorType, Problem } from "../errors.ts";
import type { KeyEdit, KeySettings } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import type { TokenSpend } from "../tokens/spend.ts";
import type { Hold, Movement } from "./book.ts";

/** Who made a change: "operator", "job:<name>", or the hash of a management key. */
export type Actor = string;
export const OPERATOR: Actor = "operator";

export type Change =
  | { type: "balance_moved"; movement: Movement; actor: Actor }
  /** `edited` names the settings that changed, and is absent for a new key. */
  | { type: "key_saved"; key: KeySettings; actor: Actor; edited?: (keyof KeyEdit)[] }
  | { type: "key_deleted"; key: KeySettings; actor: Actor }
  | { type: "settings_changed"; version: number }
  | { type: "hold_opened"; hold: Hold }
  | { type: "hold_resized"; id: string; amountPico: Pico; expiresAt: number }
  /** `spend` is there if blind tokens paid. */
  | { type: "hold_settled"; keyHash: string; generation: Generation; spend?: TokenSpend }
  | { type: "hold_released"; id: string; keyHash: string; generation: Generation | null }
  | { type: "hold_expired"; id: string }
  | { type: "hold_forgotten"; id: string }
  | { type: "tokens_bought"; keyHash: string; epoch: number; amountPico: Pico; digests: string[] }
  /** Brings into a pool what the next entry charges to it. */
  | { type: "tokens_redeemed"; amountPico: Pico }
  | { type: "tokens_exchanged"; id: string; spend: TokenSpend };

export interface Entry {
  seq: number;
  at: number;
  change: Change;
}

export interface Refusal {
  kind: "refused";
  problem: Problem;
}

/** What a rule returns. Rules read the book and leave it as it is; their changes go through `apply`. */
export type Decision<Value> = Refusal | { kind: "decided"; value: Value; changes: Change[] };

export function decided<Value>(value: Value, ...changes: Change[]): Decision<Value> {
  return { kind: "decided", value, changes };
}

export function refused(type: ErrorType, message: string, more?: Partial<Problem>): Refusal {
  return { kind: "refused", problem: { type, message, ...more } };
}
