import {
  ContractFunctionExecutionError,
  domainSeparator,
  encodeFunctionData,
  getAbiItem,
  parseAbi,
  parseEventLogs,
  parseSignature,
  size,
  type TypedDataDefinition,
} from "viem";
import { getLogs, readContract } from "viem/actions";
import { type Inclusion, type TokenEvent, type Transfer, transfersIn } from "../../core/chain/transfers.ts";
import { type Hex, lower, UNIT_PICO, unitsOf } from "../../core/chain/values.ts";
import type { Venue } from "../../core/chain/variables.ts";
import { WaybillError } from "../../core/errors.ts";
import type { Pico } from "../../core/money/pico.ts";
import type { Authorization, TokenDomain } from "../../core/x402/protocol.ts";
import type { ChainNode, ContractCall, Receipt } from "./node.ts";

const ABI = parseAbi([
  "function name() view returns (string)",
  "function version() view returns (string)",
  "function decimals() view returns (uint8)",
  "function DOMAIN_SEPARATOR() view returns (bytes32)",
  "function balanceOf(address) view returns (uint256)",
  "function authorizationState(address, bytes32) view returns (bool)",
  "function transfer(address, uint256) returns (bool)",
  "function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, uint8, bytes32, bytes32)",
  "function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, bytes)",
  "event Transfer(address indexed from, address indexed to, uint256 value)",
  "event AuthorizationUsed(address indexed from, bytes32 indexed nonce)",
]);

const TRANSFER_WITH_AUTHORIZATION = [
  { name: "from", type: "address" },
  { name: "to", type: "address" },
  { name: "value", type: "uint256" },
  { name: "validAfter", type: "uint256" },
  { name: "validBefore", type: "uint256" },
  { name: "nonce", type: "bytes32" },
];

/** A transfer as a range of logs shows it, which is not enough to give it its id. */
export type Sighting = Inclusion & { logIndex: number };

/** A six-decimal ERC-20 token with EIP-3009. */
export class Token {
  readonly #node: ChainNode;
  readonly #venue: Venue;
  readonly #contract: { address: Hex; abi: typeof ABI };

  constructor(node: ChainNode, venue: Venue) {
    this.#node = node;
    this.#venue = venue;
    this.#contract = { address: venue.token, abi: ABI };
  }

  /** Null if there is no such token at the address. Not every one tells its version, so that is checked, or found. */
  async domain(): Promise<TokenDomain | null> {
    const [decimals, name, told, separator] = await Promise.all(
      (["decimals", "name", "version", "DOMAIN_SEPARATOR"] as const).map((name) => this.#constant(name)),
    );
    if (decimals !== 6 || typeof name !== "string") return null;
    const domains = [String(told), "1", "2"].map((version) => ({ name, version }));
    return domains.find((domain) => domainSeparator({ domain: this.#inFull(domain) }) === separator) ?? null;
  }

  async balanceOf(wallet: Hex, block?: number): Promise<Pico> {
    const blockNumber = block === undefined ? undefined : BigInt(block);
    const units = await this.#node.ask((client) =>
      readContract(client, { ...this.#contract, functionName: "balanceOf", args: [wallet], blockNumber }),
    );
    return units * UNIT_PICO;
  }

  isUsed({ from, nonce }: Authorization): Promise<boolean> {
    return this.#node.ask((client) =>
      readContract(client, { ...this.#contract, functionName: "authorizationState", args: [from, nonce] }),
    );
  }

  /** Those that move money into or out of the treasury. Anyone can make an empty one in anyone's name. */
  async sightings(first: number, last: number): Promise<Sighting[]> {
    const { treasury, token: address } = this.#venue;
    const range = { address, fromBlock: BigInt(first), toBlock: BigInt(last), strict: true } as const;
    const event = getAbiItem({ abi: ABI, name: "Transfer" });
    const logs = await Promise.all(
      [{ to: treasury }, { from: treasury }].map((args) =>
        this.#node.ask((client) => getLogs(client, { ...range, event, args })),
      ),
    );
    return logs
      .flat()
      .filter(({ removed, args }) => !removed && args.value > 0n && args.from !== args.to)
      .map((log) => ({ ...inclusionOf(log), logIndex: log.logIndex }))
      .sort((a, b) => a.block - b.block || a.logIndex - b.logIndex);
  }

  /** A transaction that succeeds may have moved nothing: some tokens only log that an authorization was used before. */
  transfersIn(receipt: Receipt): Transfer[] {
    const logs = receipt.logs.filter(({ address }) => lower(address) === this.#venue.token);
    const events = parseEventLogs({ abi: ABI, logs }).map((log): TokenEvent => {
      const known = { logIndex: log.logIndex, from: lower(log.args.from) };
      return log.eventName === "Transfer"
        ? { ...known, name: log.eventName, to: lower(log.args.to), amountPico: log.args.value * UNIT_PICO }
        : { ...known, name: log.eventName, nonce: lower(log.args.nonce) };
    });
    return transfersIn(this.#venue.scope, inclusionOf(receipt), events);
  }

  transfer(to: Hex, amountPico: Pico): ContractCall {
    const data = encodeFunctionData({ abi: ABI, functionName: "transfer", args: [to, unitsOf(amountPico)] });
    return { to: this.#venue.token, data };
  }

  /** Every such token takes a key's signature in three parts. Only some take a contract wallet's, whole. */
  relay({ from, to, amountPico, validAfter, validBefore, nonce, signature }: Authorization): ContractCall {
    const terms = [from, to, unitsOf(amountPico), validAfter, validBefore, nonce] as const;
    const parts = partsOf(signature);
    const args = parts ? ([...terms, ...parts] as const) : ([...terms, signature] as const);
    const data = encodeFunctionData({ abi: ABI, functionName: "transferWithAuthorization", args });
    return { to: this.#venue.token, data };
  }

  typedData({ amountPico, signature: _, ...terms }: Authorization, domain: TokenDomain): TypedDataDefinition {
    return {
      domain: this.#inFull(domain),
      types: { TransferWithAuthorization: TRANSFER_WITH_AUTHORIZATION },
      primaryType: "TransferWithAuthorization",
      message: { ...terms, value: unitsOf(amountPico) },
    };
  }

  #inFull(domain: TokenDomain) {
    return { ...domain, chainId: this.#venue.chainId, verifyingContract: this.#venue.token };
  }

  #constant(functionName: "decimals" | "name" | "version" | "DOMAIN_SEPARATOR") {
    return this.#node.ask((client) =>
      readContract(client, { ...this.#contract, functionName }).catch((error) => {
        const isOutage =
          error instanceof ContractFunctionExecutionError && error.walk() instanceof WaybillError;
        if (isOutage) throw error;
        return undefined;
      }),
    );
  }
}

function inclusionOf(log: { transactionHash: Hex; blockNumber: bigint; blockHash: Hex }): Inclusion {
  return {
    txHash: lower(log.transactionHash),
    block: Number(log.blockNumber),
    blockHash: lower(log.blockHash),
  };
}

function partsOf(signature: Hex): [v: number, r: Hex, s: Hex] | null {
  try {
    if (size(signature) !== 65) return null;
    const { yParity, r, s } = parseSignature(signature);
    return [27 + yParity, r, s];
  } catch {
    return null;
  }
}
