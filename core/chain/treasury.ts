import { type Pico, sumPico } from "../money/pico.ts";

/** The lines that add up to what the treasury should hold. Each has its own sign. */
export const TREASURY_LINES = {
  opening: "What it held when the gateway first looked.",
  credited: "Deposits and payments in the ledger, less their reversals.",
  awaiting_credit: "On the chain, and not in the ledger yet.",
  not_recovered: "Credited, then undone by a reorganisation after it was spent.",
  ahead_of_block: "Payments in the ledger that are in later blocks.",
  withdrawn: "Withdrawals and refunds to wallets in the ledger, less those that went back.",
  awaiting_payout: "Out of the ledger, and not on the chain yet.",
  settled: "Paid to providers and creators.",
  moved_by_operator: "Sent by transactions that the gateway did not sign.",
} as const;

export interface Treasury {
  /** The newest block that has been read. All else is as of then. */
  block: number;
  checkedAt: number;
  /** The token's own word. Null while the indexer is catching up. */
  heldPico: Pico | null;
  lines: Record<keyof typeof TREASURY_LINES, Pico>;
}

export function shouldHold({ lines }: Treasury): Pico {
  return sumPico(Object.values(lines));
}
