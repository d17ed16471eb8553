import {
  BlockNotFoundError,
  type Client,
  createClient,
  type EIP1193RequestFn,
  hashMessage,
  hashTypedData,
  keccak256,
  recoverAddress,
  TransactionReceiptNotFoundError,
  type TypedDataDefinition,
} from "viem";
import { privateKeyToAddress, signTransaction } from "viem/accounts";
import {
  estimateGas,
  getBalance,
  getBlock,
  getChainId,
  getGasPrice,
  getTransactionCount,
  getTransactionReceipt,
  sendRawTransaction,
  verifyHash,
} from "viem/actions";
import { type Hex, lower } from "../../core/chain/values.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import type { Config } from "../../core/variables.ts";
import { askNode, chainUnavailable, Reverted } from "./rpc.ts";

/** Nothing that we send needs more, and a stranger's contract wallet could burn any amount. */
const MAX_GAS = 300_000n;

export interface Block {
  number: number;
  hash: Hex;
}

export interface ContractCall {
  to: Hex;
  data: Hex;
}

export interface Fees {
  /** What a unit of gas is likely to cost. */
  likelyWei: bigint;
  bid: { maxFeePerGas: bigint; maxPriorityFeePerGas: bigint } | { gasPrice: bigint };
}

export type Receipt = Awaited<ReturnType<typeof getTransactionReceipt<undefined>>>;

function causeOf<Cause>(error: unknown, kind: new (...args: never[]) => Cause): Cause | null {
  if (error instanceof kind) return error;
  return error instanceof Error ? causeOf(error.cause, kind) : null;
}

/** An EVM chain, through one node. Whatever it throws is safe to show. */
export class ChainNode {
  readonly #config: Config;
  readonly #client: Client;
  #outage: WaybillError | null = null;

  constructor(config: Config) {
    this.#config = config;
    // viem's own transports share a promise between requests, which a Worker must not.
    const request = (({ method, params }) => this.#request(method, params)) as EIP1193RequestFn;
    const transport = () => ({ config: { key: "egress", name: "Egress", type: "egress", request }, request });
    // With ccipRead, a stranger's contract could have us fetch any URL.
    this.#client = createClient({ transport, ccipRead: false });
  }

  /** Gives null if the work ends in an error of the `absent` kind. */
  async maybe<Value>(work: (client: Client) => Promise<Value>, absent: new (...args: never[]) => Error) {
    try {
      return await work(this.#client);
    } catch (error) {
      if (causeOf(error, absent)) return null;
      throw (
        causeOf(error, WaybillError) ??
        chainUnavailable("The chain's node gave an answer that makes no sense.")
      );
    }
  }

  async ask<Value>(work: (client: Client) => Promise<Value>): Promise<Value> {
    const value = await this.maybe(work, Reverted);
    if (value === null) throw chainUnavailable("A contract refused a call that it should take.");
    return value;
  }

  chainId(): Promise<number> {
    return this.ask(getChainId);
  }

  /** Null if the node does not have it. */
  async block(which: number | "latest" | "safe" | "finalized"): Promise<Block | null> {
    const asked = typeof which === "number" ? { blockNumber: BigInt(which) } : { blockTag: which };
    const block = await this.maybe((client) => getBlock(client, asked), BlockNotFoundError);
    return block?.hash ? { number: Number(block.number), hash: lower(block.hash) } : null;
  }

  async head(): Promise<Block> {
    return (await this.block("latest")) ?? fail("chain_unavailable", "The chain's node has no blocks.");
  }

  /** The number of the newest block that we take to be there for good. */
  async finalBlock(): Promise<number> {
    const finality = this.#config.CHAIN_FINALITY;
    if (typeof finality === "number") return (await this.head()).number - finality;
    return (await this.block(finality))?.number ?? -1;
  }

  receipt(hash: Hex): Promise<Receipt | null> {
    return this.maybe((client) => getTransactionReceipt(client, { hash }), TransactionReceiptNotFoundError);
  }

  nonceOf(address: Hex, at: number | "latest" | "pending"): Promise<number> {
    const asked = typeof at === "number" ? { blockNumber: BigInt(at) } : { blockTag: at };
    return this.ask((client) => getTransactionCount(client, { address, ...asked }));
  }

  coinsOf(address: Hex): Promise<bigint> {
    return this.ask((client) => getBalance(client, { address }));
  }

  /** A gas limit with some room. Null if the call would fail, or need more than we give anything. */
  async gasFor(from: Hex, call: ContractCall): Promise<bigint | null> {
    const asked = { account: from, ...call, prepare: false };
    const gas = await this.maybe((client) => estimateGas(client, asked), Reverted);
    // A balance that is emptied in the meantime costs more to fill again.
    return gas === null || gas > MAX_GAS ? null : gas + 30_000n;
  }

  /**
   * Null while gas costs more than the cap. The bid is the cap itself, of which the chain takes only what
   * it needs, so a transaction never has to be signed again with a higher one.
   */
  async fees(): Promise<Fees | null> {
    const capWei = BigInt(Math.round(this.#config.CHAIN_MAX_FEE_GWEI * 1e9));
    const [{ baseFeePerGas }, priceWei] = await Promise.all([
      this.ask((client) => getBlock(client)),
      this.ask(getGasPrice),
    ]);
    if (priceWei > capWei) return null;
    if (baseFeePerGas === null) {
      const raisedWei = (priceWei * 5n) / 4n;
      const gasPrice = raisedWei < capWei ? raisedWei : capWei;
      return { likelyWei: gasPrice, bid: { gasPrice } };
    }
    const maxPriorityFeePerGas = priceWei > baseFeePerGas ? priceWei - baseFeePerGas : 1n;
    return { likelyWei: priceWei, bid: { maxFeePerGas: capWei, maxPriorityFeePerGas } };
  }

  addressOf(key: Hex): Hex {
    return lower(privateKeyToAddress(key));
  }

  async sign(privateKey: Hex, call: ContractCall & { nonce: number; gas: bigint }, { bid }: Fees) {
    const transaction = { ...call, ...bid, chainId: this.#config.CHAIN_ID ?? 0 };
    const signed = await signTransaction({ privateKey, transaction });
    return { signed, hash: keccak256(signed) };
  }

  /** False proves nothing: the node may have it already. Only its receipt tells. */
  broadcast(serializedTransaction: Hex): Promise<boolean> {
    return sendRawTransaction(this.#client, { serializedTransaction }).then(Boolean, () => false);
  }

  /** By a key; or by a contract wallet (EIP-1271), even one that is not deployed yet (EIP-6492). */
  async isSignedBy(address: Hex, signed: string | TypedDataDefinition, signature: Hex): Promise<boolean> {
    const hash = typeof signed === "string" ? hashMessage(signed) : hashTypedData(signed);
    const signer = await recoverAddress({ hash, signature }).catch(() => "");
    if (lower(signer) === address) return true;
    this.#outage = null;
    const isValid = await verifyHash(this.#client, { address, hash, signature }).catch(() => false);
    // viem takes any failure for a wrong signature.
    if (!isValid && this.#outage) throw this.#outage;
    return isValid;
  }

  async #request(method: string, params: unknown): Promise<unknown> {
    try {
      return await askNode(this.#config, method, params);
    } catch (error) {
      if (error instanceof WaybillError) this.#outage = error;
      throw error;
    }
  }
}
