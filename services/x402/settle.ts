import type { Transfer } from "../../core/chain/transfers.ts";
import { checksummed, type Hex } from "../../core/chain/values.ts";
import { SECOND_MS, unixSeconds } from "../../core/time.ts";
import type { Fault } from "../../core/x402/faults.ts";
import { networkOf, type Payment } from "../../core/x402/protocol.ts";
import { SETTLEMENT_TYPE, type SettlementClaims } from "../../core/x402/settlement.ts";
import { markFailed, markSettled, noteTransaction, type PaymentRow } from "../../db/queries/payments.ts";
import { addPosting } from "../../db/queries/postings.ts";
import { addTransfer } from "../../db/queries/transfers.ts";
import { postDue } from "../accounts/client.ts";
import type { Chain } from "../chain/chain.ts";
import type { Receipt } from "../chain/node.ts";
import type { Context } from "../context.ts";
import { rowOf } from "../deposits/indexer.ts";
import { chargeGas } from "../facilitator/gas.ts";
import { keyring } from "../keyring/keyring.ts";
import { signJws } from "../keyring/sign.ts";
import type { Carriage } from "./carriers.ts";
import { idOf } from "./verify.ts";

/** Five of Ethereum's blocks. */
const WAIT_MS = 60 * SECOND_MS;
const [FIRST_POLL_MS, LAST_POLL_MS] = [50, 2 * SECOND_MS];

export type Outcome = { kind: "settled"; hash: Hex } | { kind: "unsettled"; fault: Fault; hash: Hex | null };

export function unsettled(fault: Fault, hash: Hex | null = null) {
  return { kind: "unsettled", fault, hash } as const;
}

type Purpose = Pick<PaymentRow, "purpose" | "accountId" | "callId">;

export function claimOf(chain: Chain, { authorization }: Payment, purpose: Purpose): PaymentRow {
  const { from: payer, to: payTo, amountPico } = authorization;
  const unsent = {
    status: "claimed",
    txHash: null,
    receipt: null,
    isClosed: false,
    wasPending: false,
  } as const;
  return {
    id: idOf(chain, authorization),
    scope: chain.scope,
    payer,
    payTo,
    amountPico,
    ...purpose,
    ...unsent,
    createdAt: Date.now(),
  };
}

/** Waits for a claimed payment to be in a block. One that is `settlement_pending` is left to the payments job. */
export async function awaitSettlement(
  ctx: Context,
  chain: Chain,
  claim: PaymentRow,
  carriage: Carriage,
): Promise<Outcome> {
  if (carriage.kind === "unknown") return unsettled("settlement_pending");
  if (carriage.kind === "not_sent") {
    await giveUp(ctx, claim);
    return unsettled(carriage.fault);
  }
  const { hash } = carriage;
  const deadline = Date.now() + WAIT_MS;
  for (let waitMs = FIRST_POLL_MS; Date.now() < deadline; waitMs = Math.min(2 * waitMs, LAST_POLL_MS)) {
    const receipt = await chain.node.receipt(hash).catch(() => null);
    if (receipt) return conclude(ctx, chain, claim, receipt);
    await scheduler.wait(waitMs);
  }
  await noteTransaction(ctx.db, claim.id, hash);
  return unsettled("settlement_pending", hash);
}

/** Gas is put right before a claim ends, here and in `conclude`, since the payments job visits only open ones. */
export async function giveUp(ctx: Context, claim: PaymentRow): Promise<void> {
  await chargeGas(ctx, claim, 0n);
  await markFailed(ctx.db, claim.id);
}

/** A payer can sign two authorizations with one nonce, so the transfer must be the very one that was claimed. */
export async function conclude(
  ctx: Context,
  chain: Chain,
  claim: PaymentRow,
  receipt: Receipt,
): Promise<Outcome> {
  await chargeGas(ctx, claim, receipt.gasUsed * receipt.effectiveGasPrice);
  const transfer = chain.erc20
    .transfersIn(receipt)
    .find(
      ({ id, to, amountPico }) => id === claim.id && to === claim.payTo && amountPico === claim.amountPico,
    );
  if (!transfer) {
    await markFailed(ctx.db, claim.id);
    return unsettled("invalid_transaction_state", receipt.transactionHash);
  }
  await record(ctx, chain, claim, transfer);
  return { kind: "settled", hash: transfer.txHash };
}

async function record(ctx: Context, chain: Chain, claim: PaymentRow, transfer: Transfer): Promise<void> {
  const { db } = ctx;
  const { id, accountId, payer: wallet, amountPico } = claim;
  const claims: SettlementClaims = {
    v: 1,
    id,
    iat: unixSeconds(Date.now()),
    network: networkOf(chain.chainId, 2),
    asset: checksummed(chain.token),
    pay_to: checksummed(claim.payTo),
    amount_pico: String(amountPico),
    transaction: transfer.txHash,
    block: transfer.block,
  };
  const receipt = await signJws((await keyring.get(ctx)).signer, SETTLEMENT_TYPE, claims);
  const settled = markSettled(db, id, transfer.txHash, receipt);
  if (accountId === null) return void (await settled);
  const credit = { id, accountId, kind: "payment", wallet, targetPico: amountPico, isFinal: false } as const;
  await db.batch([
    settled,
    addTransfer(db, rowOf(transfer, chain)),
    addPosting(db, { ...credit, createdAt: Date.now() }),
  ]);
  await postDue(ctx, accountId);
}
