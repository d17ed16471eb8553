import type { Problem } from "../errors.ts";
import { formatUsd, maxPico, type Pico } from "../money/pico.ts";
import { NEEDED_HEADER } from "../tokens/headers.ts";
import type { Book, KeyState } from "./book.ts";
import { NO_SPEND, spentIn } from "./spend.ts";

/** The most that a call can cost. */
export interface Stake {
  /** What it can be charged. */
  amountPico: Pico;
  /** How far above that it can go, once what a provider bills to the account's own key is counted. */
  byokPico: Pico;
}

export const NO_STAKE: Stake = { amountPico: 0n, byokPico: 0n };

/** One bound on spending, with what is left of it after open holds. */
export interface Cap {
  name: "balance" | "key_limit" | "cost_ceiling" | "tokens";
  /** The cap in words, for an error message. */
  description: string;
  roomPico: Pico;
  /** Whether what providers bill to the account's own keys comes out of it too. */
  countsByok: boolean;
}

export function keyRoom(key: KeyState, now: number): Pico | null {
  const { limitPico, limitReset, includeByokInLimit } = key.settings;
  if (limitPico === null) return null;
  const { byokSpend = NO_SPEND, byokHeldPico = 0n } = key;
  const byokPico = includeByokInLimit ? spentIn(byokSpend, limitReset, now) + byokHeldPico : 0n;
  return maxPico(limitPico - spentIn(key.spend, limitReset, now) - key.heldPico - byokPico, 0n);
}

/** Every cap that a key spends under. */
export function capsOf(book: Book, key: KeyState, now: number): Cap[] {
  const balance: Cap = {
    name: "balance",
    description: "the account's balance",
    roomPico: book.balancePico - book.heldPico,
    countsByok: false,
  };
  const roomPico = keyRoom(key, now);
  if (roomPico === null) return [balance];
  const { limitPico, limitReset, includeByokInLimit: countsByok } = key.settings;
  const description = `the key's ${limitReset ?? "total"} limit of $${formatUsd(limitPico ?? 0n)}`;
  return [{ name: "key_limit", description, roomPico, countsByok }, balance];
}

function demandOn(cap: Cap, { amountPico, byokPico }: Stake): Pico {
  return cap.countsByok ? amountPico + byokPico : amountPico;
}

/** The cap that a stake would leave with least, and how much. Below zero, the stake does not fit. */
export function tightestCap(caps: Cap[], stake: Stake): { cap: Cap; leftPico: Pico } {
  return caps
    .map((cap) => ({ cap, leftPico: cap.roomPico - demandOn(cap, stake) }))
    .reduce((tightest, next) => (next.leftPico < tightest.leftPico ? next : tightest));
}

export const REFUSALS = {
  balance: { type: "insufficient_credit", raise: "add credit" },
  key_limit: { type: "key_limit_exceeded", raise: "raise the key's limit" },
  cost_ceiling: { type: "cost_ceiling_exceeded", raise: "raise the ceiling" },
  tokens: { type: "insufficient_tokens", raise: "send tokens that are worth more" },
} as const;

/** `fittingOutput` is the largest `max_tokens` with which the same call would be admitted, or 0. */
export function overCap(cap: Cap, stake: Stake, fittingOutput: number): Problem {
  const holdPico = demandOn(cap, stake);
  const { type, raise } = REFUSALS[cap.name];
  const room = `$${formatUsd(cap.roomPico)}`;
  const isTokens = cap.name === "tokens";
  // These are for one call, so no other takes from them.
  const state =
    isTokens || cap.name === "cost_ceiling" ? `is ${room}` : `has ${room} left after the calls in progress`;
  const cause = `This call could cost up to $${formatUsd(holdPico)}, and ${cap.description} ${state}.`;
  const remedy =
    fittingOutput > 0
      ? `Set max_tokens to ${fittingOutput} or less, or ${raise}.`
      : `No max_tokens would fit: ${raise}.`;
  return {
    type,
    message: `${cause} ${remedy}`,
    metadata: {
      cap: cap.name,
      required_usd: formatUsd(holdPico),
      available_usd: formatUsd(cap.roomPico),
      max_tokens: fittingOutput > 0 ? fittingOutput : null,
      ...(isTokens && { required_pico: String(holdPico) }),
    },
    // Not every dialect's error has a place for metadata.
    ...(isTokens && { headers: { [NEEDED_HEADER]: String(holdPico) } }),
  };
}
