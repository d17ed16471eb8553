import type { Hex } from "../../core/chain/values.ts";
import type { Database } from "../../db/client.ts";
import {
  addTransaction,
  findTransaction,
  nextNonce,
  type TransactionRow,
} from "../../db/queries/transactions.ts";
import type { Dispatch, Obstacle } from "../../services/chain/api.ts";
import type { ChainNode, ContractCall, Fees } from "../../services/chain/node.ts";

export interface Signatory {
  db: Database;
  node: ChainNode;
  chainId: number;
  key: Hex;
  sender: Hex;
  /** Says that the node may lack a transaction, behind which every later one would wait. */
  nudge(): void;
}

type InTurn = <Value>(work: () => Promise<Value>) => Promise<Value>;

/** Only what Postgres has is ever broadcast, so a crash at any point leaves one transaction or none. */
export async function signOnce(
  signatory: Signatory,
  id: string,
  call: ContractCall,
  inTurn: InTurn,
): Promise<Dispatch> {
  const { db } = signatory;
  let stored = await findTransaction(db, id);
  if (!stored) {
    const price = await priceOf(signatory, call);
    // A copy of this request may have been mined meanwhile, and be why this one would fail.
    stored = await inTurn(() =>
      typeof price === "string" ? findTransaction(db, id) : store(signatory, id, call, price),
    );
    if (!stored) return { kind: "deferred", obstacle: typeof price === "string" ? price : "would_fail" };
  }
  const { hash, signed, status, chainId } = stored;
  const isOpen = signed && status === "signed" && chainId === signatory.chainId;
  if (isOpen && !(await signatory.node.broadcast(signed))) signatory.nudge();
  return hash ? { kind: "signed", hash } : { kind: "void" };
}

interface Price {
  gas: bigint;
  fees: Fees;
}

/** A transaction that no node would take would hold up every later one. */
async function priceOf({ node, sender }: Signatory, call: ContractCall): Promise<Price | Obstacle> {
  const [gas, fees, coinsWei] = await Promise.all([
    node.gasFor(sender, call),
    node.fees(),
    node.coinsOf(sender),
  ]);
  if (gas === null) return "would_fail";
  if (fees === null) return "fee_above_cap";
  const bidWei = "gasPrice" in fees.bid ? fees.bid.gasPrice : fees.bid.maxFeePerGas;
  return coinsWei < gas * bidWei ? "no_gas" : { gas, fees };
}

async function store(
  signatory: Signatory,
  id: string,
  call: ContractCall,
  { gas, fees }: Price,
): Promise<TransactionRow | null> {
  const { db, node, chainId, key, sender } = signatory;
  const [ours, theirs] = await Promise.all([nextNonce(db, signatory), node.nonceOf(sender, "pending")]);
  if (ours > theirs) signatory.nudge();
  // The chain's count is ahead only if the key has been used elsewhere.
  const nonce = Math.max(ours, theirs);
  const transaction = await node.sign(key, { ...call, nonce, gas }, fees);
  await addTransaction(db, {
    id,
    chainId,
    sender,
    nonce,
    ...transaction,
    status: "signed",
    createdAt: Date.now(),
  });
  return findTransaction(db, id);
}
