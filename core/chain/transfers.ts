import type { Pico } from "../money/pico.ts";
import { sha256Hex } from "../sha256.ts";
import type { Hex } from "./values.ts";

/** The token's events in one transaction, in their order. */
export type TokenEvent =
  | { name: "Transfer"; logIndex: number; from: Hex; to: Hex; amountPico: Pico }
  | { name: "AuthorizationUsed"; logIndex: number; from: Hex; nonce: Hex };

export interface Inclusion {
  txHash: Hex;
  block: number;
  blockHash: Hex;
}

export interface Transfer extends Inclusion {
  /** The same in whichever block it lands, so one that a reorganisation only moves is not credited again. */
  id: string;
  logIndex: number;
  from: Hex;
  to: Hex;
  amountPico: Pico;
}

function digestOf(...parts: (string | number)[]): string {
  return sha256Hex(parts.join(" ")).slice(0, 32);
}

export const TRANSFER_ID = /^(pay|trf)-[0-9a-f]{32}$/;
export const PAYMENT_ID = /^pay-[0-9a-f]{32}$/;

/** Names an EIP-3009 authorization, and the transfer that it makes, whoever sends it. */
export function paymentId(scope: string, payer: Hex, nonce: Hex): string {
  return `pay-${digestOf(scope, payer, nonce)}`;
}

export function transfersIn(scope: string, inclusion: Inclusion, events: TokenEvent[]): Transfer[] {
  const nonces = noncesByTransfer(events);
  const counts = new Map<string, number>();
  return events.flatMap((event) => {
    if (event.name !== "Transfer") return [];
    const { logIndex, from, to, amountPico } = event;
    const ordinal = counts.get(from + to) ?? 0;
    counts.set(from + to, ordinal + 1);
    const nonce = nonces.get(event);
    const id = nonce
      ? paymentId(scope, from, nonce)
      : `trf-${digestOf(scope, inclusion.txHash, from, to, ordinal)}`;
    return { ...inclusion, id, logIndex, from, to, amountPico };
  });
}

/**
 * EIP-3009 does not say whether an authorization is logged before its transfer or after it. USDC and USDG
 * log it before, so that is taken wherever it fits the whole transaction.
 */
function noncesByTransfer(events: TokenEvent[]): Map<TokenEvent | undefined, Hex> {
  const pairsAt = (step: number) =>
    events.flatMap((event, at) => {
      if (event.name !== "AuthorizationUsed") return [];
      const near = events[at + step];
      return [
        [near?.name === "Transfer" && near.from === event.from ? near : undefined, event.nonce] as const,
      ];
    });
  const following = new Map(pairsAt(1));
  return following.has(undefined) ? new Map(pairsAt(-1)) : following;
}
