import { type Venue, venueOf } from "../../core/chain/variables.ts";
import { fail } from "../../core/errors.ts";
import type { Config } from "../../core/variables.ts";
import type { TokenDomain } from "../../core/x402/protocol.ts";
import { readCursor, startCursor } from "../../db/queries/transfers.ts";
import type { Context } from "../context.ts";
import type { ChainNode } from "./node.ts";
import type { Token } from "./token.ts";

export interface Chain extends Venue {
  node: ChainNode;
  erc20: Token;
  domain: TokenDomain;
}

/** What an isolate checks once. */
const domains = new WeakMap<Config, TokenDomain>();

export function requireVenue({ config }: Context): Venue {
  return venueOf(config) ?? fail("not_found", "This gateway has no chain. Its operator can set one up.");
}

/** viem is loaded only here, so a gateway without a chain never runs it. */
export async function openChain(ctx: Context): Promise<Chain> {
  const venue = requireVenue(ctx);
  const [{ ChainNode }, { Token }] = await Promise.all([import("./node.ts"), import("./token.ts")]);
  const node = new ChainNode(ctx.config);
  const opened = { ...venue, node, erc20: new Token(node, venue) };
  const domain = domains.get(ctx.config) ?? (await inspect(ctx, opened));
  domains.set(ctx.config, domain);
  return { ...opened, domain };
}

function misconfigured(cause: string): never {
  return fail("misconfigured", `This gateway's chain is not set up: ${cause}.`);
}

/** The cursor is started before anything can pay the treasury at our word, so that no such transfer is behind it. */
async function inspect({ config, db }: Context, chain: Omit<Chain, "domain">): Promise<TokenDomain> {
  const { node, erc20, scope, treasury } = chain;
  const [chainId, domain, cursor] = await Promise.all([
    node.chainId(),
    erc20.domain(),
    readCursor(db, scope),
  ]);
  if (chainId !== chain.chainId)
    misconfigured(`CHAIN_ID is ${chain.chainId}, and the node is on chain ${chainId}`);
  if (!domain) misconfigured("CHAIN_TOKEN is not a token with six decimals and an EIP-712 domain");
  if (config.CHAIN_TREASURY_KEY && node.addressOf(config.CHAIN_TREASURY_KEY) !== treasury)
    misconfigured("CHAIN_TREASURY_KEY is not the key of CHAIN_TREASURY");
  if (!cursor) {
    const { number: block, hash: blockHash } = await node.head();
    const openingPico = await erc20.balanceOf(treasury, block);
    const head = { headBlock: block, headPico: openingPico, checkedAt: 0 };
    await startCursor(db, { scope, turn: 0, startBlock: block, openingPico, block, blockHash, ...head });
  }
  return domain;
}
