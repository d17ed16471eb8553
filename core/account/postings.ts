import { maxPico, minPico, type Pico } from "../money/pico.ts";
import type { Book } from "./book.ts";
import { type Change, type Decision, decided, refused } from "./journal.ts";

// A posting says how far something outside the account should have moved its balance by now. Its owner
// changes that target in Postgres, and the account moves the difference. So nothing is applied twice,
// whatever is repeated, and to undo a posting is to set its target to zero.

export const INFLOWS = ["deposit", "payment"] as const;
export const POSTING_KINDS = [...INFLOWS, "refund", "withdrawal", "gas"] as const;
export type PostingKind = (typeof POSTING_KINDS)[number];

/** The `keyHash` of a call that was paid for by itself. */
export const X402_PAYER = "x402";
/** What stands for it where a key would be named. */
export const X402_PAYER_NAME = "Paid per call (x402)";

export interface Posting {
  id: string;
  kind: PostingKind;
  wallet: string | null;
  targetPico: Pico;
  postedPico: Pico;
}

export interface Move {
  postingId: string;
  purpose: PostingKind;
  /** A move back toward zero is a reversal. */
  kind: PostingKind | "reversal";
  amountPico: Pico;
}

/** Where an account's money came from. */
export interface Provenance {
  /** Credit that a reorganisation could still undo. */
  pendingPico: Pico;
  /** By wallet: what it has paid in for good, less what has gone back to it. */
  fundedPico: Map<string, Pico>;
}

export const NO_PROVENANCE: Provenance = { pendingPico: 0n, fundedPico: new Map() };

/** Money leaves only for the wallet that it came from. So a stolen key can take none, and a gift of credit is not cash. */
export function withdrawable(freePico: Pico, { pendingPico, fundedPico }: Provenance, wallet: string): Pico {
  return maxPico(minPico(freePico - pendingPico, fundedPico.get(wallet) ?? 0n), 0n);
}

const gapOf = ({ targetPico, postedPico }: Posting) => targetPico - postedPico;

/** Credits, then what is owed back, then what is asked for. */
const turnOf = (posting: Posting) => (gapOf(posting) > 0n ? 0 : posting.targetPico >= 0n ? 1 : 2);

/**
 * Moves each posting to its target. A balance never goes below zero, so a reversal takes what is free and
 * stays due for the rest. A withdrawal, or gas, is taken whole or not at all.
 */
export function post(book: Book, due: Posting[], provenance: Provenance): Decision<null> {
  const standing = { ...provenance, fundedPico: new Map(provenance.fundedPico) };
  const changes: Change[] = [];
  let freePico = book.balancePico - book.heldPico;
  for (const posting of due.toSorted((a, b) => turnOf(a) - turnOf(b))) {
    const { id: postingId, kind: purpose, targetPico } = posting;
    const wallet = posting.wallet ?? "";
    const gapPico = gapOf(posting);
    const roomPico = purpose === "withdrawal" ? withdrawable(freePico, standing, wallet) : freePico;
    if (targetPico < 0n && -gapPico > roomPico) continue;
    const amountPico = maxPico(gapPico, -roomPico);
    if (amountPico === 0n) continue;
    freePico += amountPico;
    if (purpose === "withdrawal")
      standing.fundedPico.set(wallet, (standing.fundedPico.get(wallet) ?? 0n) + amountPico);
    const isDebit = purpose === "withdrawal" || purpose === "gas";
    const kind = amountPico < 0n === isDebit ? purpose : "reversal";
    changes.push({ type: "balance_posted", move: { postingId, purpose, kind, amountPico } });
  }
  return { kind: "decided", value: null, changes };
}

interface PaidCall {
  id: string;
  paidPico: Pico;
  stakePico: Pico;
  lifetimeMs: number;
  /** From then on its payment may be refunded as unserved. */
  notAfter: number;
}

/** Holds a payment, which has just been credited, and gives the hold's `opening`. No key is named, so no charge can be above the hold. */
export function holdPayment(book: Book, call: PaidCall, now: number): Decision<number | undefined> {
  const { id, paidPico, stakePico, lifetimeMs, notAfter } = call;
  const opened = book.holds.get(id);
  if (opened) return decided(opened.opening);
  if (now >= notAfter) return refused("chain_unavailable", "The payment took too long to arrive.");
  const amountPico = minPico(paidPico, book.balancePico - book.heldPico);
  if (amountPico < stakePico) {
    const message =
      "The payment went to the wallet's account, where other calls or a reversed deposit took it first.";
    return refused("insufficient_credit", message);
  }
  const times = { opening: book.seq, openedAt: now, expiresAt: now + lifetimeMs, expired: false };
  return decided(book.seq, {
    type: "hold_opened",
    hold: { id, keyHash: X402_PAYER, amountPico, tokens: 0, ...times },
  });
}
