import { shouldHold } from "../../core/chain/treasury.ts";
import { venueOf } from "../../core/chain/variables.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { POOLS } from "../../core/tokens/spend.ts";
import { type CallFault, checkLedger } from "../../db/queries/reconcile.ts";
import { readTreasury } from "../../db/queries/treasury.ts";
import type { Context } from "../context.ts";
import { problemOf } from "../problems.ts";
import { readTokenBooks } from "../tokens/books.ts";
import { shipJournal } from "./client.ts";
import { type Sweep, sweepAccounts } from "./sweep.ts";

interface Mismatch {
  /** Or the word "tokens" or "treasury", for those books. */
  account_id: string;
  kind:
    | CallFault
    | "object_differs_from_ledger"
    | "balance_differs_from_ledger"
    | "tokens_do_not_add_up"
    | "treasury_differs_from_ledger"
    | "not_checked";
  detail: string;
  generation_id?: string;
}

/** Compares every Account object with the ledger, every charge with its receipt, tokens bought with the rest, and the treasury with the ledger. */
export async function reconcile(ctx: Context): Promise<{ accounts: number; mismatches: Mismatch[] }> {
  const mismatches: Mismatch[] = [];
  let accounts = 0;
  let cursor: string | null = null;
  do {
    const sweep: Sweep<Mismatch[]> = await sweepAccounts(ctx, cursor, (id) => reconcileAccount(ctx, id));
    for (const { accountId, outcome } of sweep.outcomes) {
      if (outcome.status === "fulfilled") mismatches.push(...outcome.value);
      else mismatches.push(notChecked(accountId, outcome.reason));
    }
    accounts += sweep.outcomes.filter(({ accountId }) => !POOLS.includes(accountId)).length;
    cursor = sweep.nextCursor;
  } while (cursor !== null);
  return {
    accounts,
    mismatches: [...mismatches, ...(await reconcileTokens(ctx)), ...(await reconcileTreasury(ctx))],
  };
}

function notChecked(account_id: string, error: unknown): Mismatch {
  return { account_id, kind: "not_checked", detail: problemOf(error).message };
}

async function reconcileTokens(ctx: Context): Promise<Mismatch[]> {
  try {
    const { faults } = await readTokenBooks(ctx);
    return faults.map((detail) => ({ account_id: "tokens", kind: "tokens_do_not_add_up", detail }));
  } catch (error) {
    return [notChecked("tokens", error)];
  }
}

async function reconcileTreasury(ctx: Context): Promise<Mismatch[]> {
  const venue = venueOf(ctx.config);
  const books = venue && (await readTreasury(ctx.db, venue.scope));
  if (!books || books.heldPico === null || books.heldPico === shouldHold(books)) return [];
  const detail = `In block ${books.block} the treasury held $${formatUsd(books.heldPico)}; the books come to $${formatUsd(shouldHold(books))}.`;
  return [{ account_id: "treasury", kind: "treasury_differs_from_ledger", detail }];
}

async function reconcileAccount(ctx: Context, account_id: string): Promise<Mismatch[]> {
  // Both sides are read as of one journal entry, so this holds while calls go on.
  const { totals } = await shipJournal(ctx, account_id);
  const ledger = await checkLedger(ctx.db, account_id, totals.seq);
  const mismatches = ledger.calls.map(
    ({ generationId, fault }): Mismatch => ({
      account_id,
      kind: fault,
      detail: "A served call must have one charge and one receipt, for the same amount.",
      generation_id: generationId,
    }),
  );
  if (totals.balancePico !== ledger.sumAtSeqPico) {
    const detail = `The object has $${formatUsd(totals.balancePico)}; the ledger sums to $${formatUsd(ledger.sumAtSeqPico)}.`;
    mismatches.push({ account_id, kind: "object_differs_from_ledger", detail });
  }
  if (ledger.balancePico !== ledger.sumPico) {
    const detail = `Postgres has $${formatUsd(ledger.balancePico)}; the ledger sums to $${formatUsd(ledger.sumPico)}.`;
    mismatches.push({ account_id, kind: "balance_differs_from_ledger", detail });
  }
  return mismatches;
}
