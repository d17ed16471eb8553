import { shareEarlyCredit } from "../../core/chain/early.ts";
import type { Transfer } from "../../core/chain/transfers.ts";
import type { Venue } from "../../core/chain/variables.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Config } from "../../core/variables.ts";
import { findPayments, type PaymentRow } from "../../db/queries/payments.ts";
import type { PostingRow } from "../../db/queries/postings.ts";
import {
  claimReading,
  findRecorded,
  type Recorded,
  readCursor,
  saveReading,
  type TransferRow,
} from "../../db/queries/transfers.ts";
import { tryPosting } from "../accounts/client.ts";
import { type Chain, openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { log } from "../log.ts";
import { homeOf } from "../wallets/accounts.ts";
import { type Reading, readChain } from "./read-chain.ts";

const ON_REQUEST_MS = 3 * SECOND_MS;

interface Indexed {
  counts: Record<string, number>;
  /** It stopped short of the newest block, and another reading would get further. */
  hasMore: boolean;
  failure?: string;
}

/** Reads the chain once, and sets what each transfer into the treasury should have credited. */
export async function indexTransfers(ctx: Context, chain: Chain): Promise<Indexed> {
  const checkedAt = Date.now();
  const cursor = await readCursor(ctx.db, chain.scope);
  const reading = cursor && (await readChain(ctx, chain, cursor));
  if (!reading) return { counts: { put_off: 1 }, hasMore: false, failure: "node_behind" };
  const { last, final, isAtHead, found, lost } = reading;
  const headPico = isAtHead ? await chain.erc20.balanceOf(chain.treasury, last.number) : null;

  const earlier = [...reading.standing, ...(await findRecorded(ctx.db, idsOf(found)))];
  const before = new Map(earlier.map((recorded) => [recorded.transfer.id, recorded]));
  const after = withTargets(ctx.config, await updated(ctx, chain, reading, before));
  const changed = after.filter((recorded) => differs(recorded, before.get(recorded.transfer.id)));
  const reached = { block: final.number, blockHash: final.hash, headBlock: last.number, headPico, checkedAt };
  if (!(await saveReading(ctx.db, { ...cursor, ...reached }, changed)))
    return { counts: { put_off: 1 }, hasMore: false };

  const orphaned = changed.filter(({ transfer }) => lost.has(transfer.id) && transfer.status === "orphaned");
  for (const { transfer } of orphaned)
    log("transfer_orphaned", {
      transfer: transfer.id,
      status: before.get(transfer.id)?.transfer.status ?? null,
    });
  const due = changed.flatMap(({ posting }) =>
    posting && posting.targetPico !== posting.postedPico ? posting.accountId : [],
  );
  await tryPosting(ctx, due);
  return {
    counts: { found: found.length, orphaned: orphaned.length },
    hasMore: !isAtHead && final.number !== cursor.block,
  };
}

/** For someone who is waiting for a deposit. However many ask, the chain is read once in a few seconds. */
export async function indexSoon(ctx: Context): Promise<void> {
  const chain = await openChain(ctx);
  const now = Date.now();
  if (await claimReading(ctx.db, chain.scope, now - ON_REQUEST_MS, now)) await indexTransfers(ctx, chain);
}

function idsOf(transfers: Transfer[]): string[] {
  return transfers.map(({ id }) => id);
}

export function rowOf({ from, to, ...transfer }: Transfer, { scope, treasury }: Venue): TransferRow {
  const side =
    to === treasury
      ? ({ direction: "in", wallet: from } as const)
      : ({ direction: "out", wallet: to } as const);
  return { ...transfer, ...side, scope, status: "pending" };
}

async function updated(
  ctx: Context,
  chain: Chain,
  reading: Reading,
  before: Map<string, Recorded>,
): Promise<Recorded[]> {
  const { found, lost, final, last } = reading;
  const statusOf = ({ block }: TransferRow) => (block <= final.number ? "final" : "pending");
  const after = new Map<string, Recorded>();
  for (const { transfer, posting } of reading.standing) {
    const isUnchecked = transfer.block > last.number || transfer.status === "final";
    const status = lost.has(transfer.id) ? "orphaned" : isUnchecked ? transfer.status : statusOf(transfer);
    after.set(transfer.id, { transfer: { ...transfer, status }, posting });
  }
  const payments = await findPayments(ctx.db, idsOf(found));
  const claims = new Map(payments.map((claim) => [claim.id, claim]));
  for (const transfer of found.map((one) => rowOf(one, chain))) {
    const [claim, known] = [claims.get(transfer.id), before.get(transfer.id)?.posting];
    const posting = transfer.direction === "out" ? null : await postingFor(ctx, transfer, claim, known);
    after.set(transfer.id, { transfer: { ...transfer, status: statusOf(transfer) }, posting });
  }
  return [...after.values()].sort(
    (a, b) => a.transfer.block - b.transfer.block || a.transfer.logIndex - b.transfer.logIndex,
  );
}

/** A payer can sign another amount with a claim's nonce. That is a deposit, and so within the caps on early credit. */
async function postingFor(
  ctx: Context,
  { id, wallet, amountPico }: TransferRow,
  claim?: PaymentRow,
  known?: PostingRow | null,
): Promise<PostingRow> {
  const paidAccount = claim?.amountPico === amountPico ? claim.accountId : null;
  if (known) return paidAccount ? known : { ...known, kind: "deposit" };
  const accountId = paidAccount ?? (await homeOf(ctx, wallet)).accountId;
  const unposted = { targetPico: 0n, postedPico: 0n, isFinal: false, createdAt: Date.now() };
  return { id, accountId, kind: paidAccount ? "payment" : "deposit", wallet, ...unposted };
}

/** A payment is credited from its first block, since its call is waiting. */
function withTargets(config: Config, all: Recorded[]): Recorded[] {
  const early = all.flatMap(({ transfer: { id, status, amountPico }, posting }) =>
    status === "pending" && posting?.kind === "deposit"
      ? { id, accountId: posting.accountId, amountPico, creditedPico: posting.targetPico }
      : [],
  );
  const shares = shareEarlyCredit(early, {
    accountPico: config.CHAIN_EARLY_USD,
    totalPico: config.CHAIN_EARLY_TOTAL_USD,
  });
  const earlyPico = new Map(early.map(({ id }, at) => [id, shares[at]]));
  return all.map(({ transfer, posting }) => {
    const { id, status, amountPico } = transfer;
    const targetPico = status === "orphaned" ? 0n : (earlyPico.get(id) ?? amountPico);
    return { transfer, posting: posting && { ...posting, targetPico, isFinal: status === "final" } };
  });
}

function differs({ transfer, posting }: Recorded, before: Recorded | undefined): boolean {
  return (
    transfer.status !== before?.transfer.status ||
    transfer.blockHash !== before.transfer.blockHash ||
    posting?.targetPico !== before.posting?.targetPico
  );
}
