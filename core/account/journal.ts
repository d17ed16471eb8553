import type { AgentChange, Ruling } from "../agents/changes.ts";
import type { Generation } from "../calls/generation.ts";
import type { ErrorType, Problem } from "../errors.ts";
import type { KeyEdit, KeySettings } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import type { Invite, Member, Team, TeamEdit } from "../teams/team.ts";
import type { TokenSpend } from "../tokens/spend.ts";
import type { AlertVersions, Hold, Movement, Purses } from "./book.ts";
import type { Move } from "./postings.ts";

/** Who made a change: "operator", "job:<name>", "slack:<person>", "courier", the hash of a key, the id of a member, or a wallet. */
export type Actor = string;
export const OPERATOR: Actor = "operator";

export type Change = MoneyChange | SettingChange | AgentChange;

export type TopUpSkip = "weekly_maximum" | "balance" | "team_budget";

/** `edited` names the settings that changed, and is absent for something new. A change with an actor is audited. */
export type SettingChange =
  | { type: "key_saved"; key: KeySettings; actor: Actor; edited?: (keyof KeyEdit)[] }
  | { type: "key_deleted"; key: KeySettings; actor: Actor }
  /** `replaced` begins with the key `from`, and goes on with those before it that are still in their grace. */
  | { type: "key_rotated"; from: string; key: KeySettings; replaced: KeySettings[]; actor: Actor }
  | { type: "key_topped_up"; key: KeySettings; amountPico: Pico; actor: Actor }
  | { type: "top_up_skipped"; key: KeySettings; reason: TopUpSkip; occasion: string; actor: Actor }
  | { type: "sign_in_ended"; key: KeySettings }
  | { type: "session_opened" | "session_closed" | "session_forgotten"; key: KeySettings }
  | { type: "settings_changed"; version: number }
  | { type: "alert_versions_noted"; versions: AlertVersions }
  | { type: "team_saved"; team: Team; actor: Actor; edited?: (keyof TeamEdit)[] }
  | { type: "team_deleted"; team: Team; actor: Actor }
  | { type: "member_saved"; member: Member; actor: Actor; edited?: ("name" | "role")[] }
  | { type: "member_seen"; member: Member }
  | { type: "member_removed"; member: Member; actor: Actor }
  | { type: "invite_saved"; invite: Invite; actor: Actor }
  | { type: "invite_withdrawn"; invite: Invite; actor: Actor }
  /** It was used, or it expired. */
  | { type: "invite_ended"; invite: Invite }
  | { type: "project_saved"; name: string; budgetPico: Pico | null; actor: Actor }
  | { type: "project_forgotten"; name: string };

export type MoneyChange =
  | { type: "balance_moved"; movement: Movement; actor: Actor }
  | { type: "balance_posted"; move: Move }
  | { type: "hold_opened"; hold: Hold; ruling?: Ruling }
  | { type: "hold_resized"; id: string; amountPico: Pico; expiresAt: number }
  /** `spend` is there if blind tokens paid. */
  | { type: "hold_settled"; keyHash: string; project?: string; generation: Generation; spend?: TokenSpend }
  | { type: "hold_released"; id: string; keyHash: string; project?: string; generation: Generation | null }
  | { type: "hold_expired"; id: string }
  | { type: "hold_forgotten"; id: string }
  | ({ type: "tokens_bought"; epoch: number; amountPico: Pico; digests: string[] } & Purses)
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
