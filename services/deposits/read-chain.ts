import type { Transfer } from "../../core/chain/transfers.ts";
import { type Cursor, type Recorded, readStanding } from "../../db/queries/transfers.ts";
import type { Chain } from "../chain/chain.ts";
import type { Block } from "../chain/node.ts";
import type { Sighting } from "../chain/token.ts";
import type { Context } from "../context.ts";

const RANGES_A_READING = 20;
/** Each costs a request for its receipt. */
const NEW_TRANSFERS_A_READING = 300;
/** How far back we look again if a block that was final has changed. */
const HORIZON_BLOCKS = 1000;

/** The treasury's transfers in a range of blocks, beside what we had recorded. */
export interface Reading {
  last: Block;
  /** The last block of the range that is final. */
  final: Block;
  isAtHead: boolean;
  standing: Recorded[];
  /** On the chain, and not recorded in that block. */
  found: Transfer[];
  /** The ids of those recorded in blocks that are gone. */
  lost: Set<string>;
}

const placeOf = ({ blockHash, logIndex }: Sighting) => `${blockHash} ${logIndex}`;

/** Everything since the last final block is read again each time. Null if the node is behind, or the chain changed meanwhile. */
export async function readChain(ctx: Context, chain: Chain, cursor: Cursor): Promise<Reading | null> {
  const { node } = chain;
  const finalBlock = await node.finalBlock();
  const [head, atCursor] = await Promise.all([node.head(), node.block(cursor.block)]);
  if (!atCursor || head.number < cursor.block) return null;
  const after =
    atCursor.hash === cursor.blockHash
      ? cursor.block
      : Math.max(cursor.startBlock, cursor.block - HORIZON_BLOCKS);
  const farthest = Math.min(head.number, after + RANGES_A_READING * ctx.config.CHAIN_LOG_BLOCKS);
  const [end, standing] = await Promise.all([
    node.block(farthest),
    readStanding(ctx.db, chain.scope, after, farthest),
  ]);
  const seen = await sightings(ctx, chain, after, farthest);

  const recorded = new Set(standing.map(({ transfer }) => placeOf(transfer)));
  const unknown = seen.filter((sighting) => !recorded.has(placeOf(sighting)));
  const through = unknown[NEW_TRANSFERS_A_READING]?.block ?? farthest;
  const found = await identify(
    chain,
    unknown.filter(({ block }) => block <= through),
  );
  const lost = await lostAmong(chain, standing, new Set(seen.map(placeOf)), through);
  const [last, final, endAgain] = await Promise.all(
    [through, Math.max(after, Math.min(finalBlock, through)), farthest].map((number) => node.block(number)),
  );
  if (!found || !lost || !last || !final || !end || endAgain?.hash !== end.hash) return null;
  return { last, final, isAtHead: through === head.number, standing, found, lost };
}

async function sightings(
  { config }: Context,
  { erc20 }: Chain,
  after: number,
  through: number,
): Promise<Sighting[]> {
  const seen: Sighting[][] = [];
  for (let first = after + 1; first <= through; first += config.CHAIN_LOG_BLOCKS)
    seen.push(await erc20.sightings(first, Math.min(first + config.CHAIN_LOG_BLOCKS - 1, through)));
  return seen.flat();
}

async function identify({ node, erc20 }: Chain, unknown: Sighting[]): Promise<Transfer[] | null> {
  const places = new Set(unknown.map(placeOf));
  const found: Transfer[] = [];
  for (const txHash of new Set(unknown.map((sighting) => sighting.txHash))) {
    const receipt = await node.receipt(txHash);
    if (receipt)
      found.push(...erc20.transfersIn(receipt).filter((transfer) => places.has(placeOf(transfer))));
  }
  return found.length === places.size ? found : null;
}

/** A node can leave logs out, so a transfer is lost only if its block has been replaced. Null if the node cannot say. */
async function lostAmong(
  { node }: Chain,
  standing: Recorded[],
  seen: Set<string>,
  through: number,
): Promise<Set<string> | null> {
  const hashes = new Map<number, string | undefined>();
  const lost = new Set<string>();
  for (const { transfer } of standing) {
    if (transfer.block > through || seen.has(placeOf(transfer))) continue;
    if (!hashes.has(transfer.block)) hashes.set(transfer.block, (await node.block(transfer.block))?.hash);
    const hash = hashes.get(transfer.block);
    if (!hash) return null;
    if (hash !== transfer.blockHash) lost.add(transfer.id);
  }
  return lost;
}
