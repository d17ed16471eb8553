import type { Hex } from "../../core/chain/values.ts";
import type { Answer } from "../accounts/api.ts";
import type { ContractCall } from "./node.ts";

/** The treasury's key pays out. The relay's pays for other people's transfers, and for anchors. */
export const SIGNING_KEYS = { treasury: "CHAIN_TREASURY_KEY", relay: "CHAIN_RELAY_KEY" } as const;
export type Role = keyof typeof SIGNING_KEYS;

export type Obstacle = "no_key" | "fee_above_cap" | "no_gas" | "would_fail";

export type Dispatch =
  | { kind: "signed"; hash: Hex }
  /** Nothing has been signed. */
  | { kind: "deferred"; obstacle: Obstacle }
  /** Nothing ever will be. */
  | { kind: "void" };

/** The Sender object's methods. Each is safe to repeat. */
export interface SenderApi {
  /** Signs at most one transaction for an id, stores it, and broadcasts it. */
  send(role: Role, id: string, call: ContractCall): Promise<Answer<Dispatch>>;
  /** Broadcasts again what is not in a block, and notes what has become final. Gives how many of each. */
  follow(role: Role): Promise<Answer<Record<string, number>>>;
}
