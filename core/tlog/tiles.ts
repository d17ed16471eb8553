import { concatBytes } from "@noble/hashes/utils.js";
import { EMPTY_ROOT, HASH_BYTES, type Hash, nodeHash, type Range, splitOf } from "./merkle.ts";

// A tree is stored as the tiles of c2sp.org/tlog-tiles: rows of up to 256 hashes, at every eighth level.
// So any proof reads a few tiles, whatever the tree's size.

export const TILE_WIDTH = 256;

export interface TileId {
  level: number;
  index: number;
}

export interface Tile extends TileId {
  hashes: Uint8Array;
}

const nameOf = ({ level, index }: TileId) => `${level}/${index}`;

/** The tile's level, and the place there, of the one hash that covers a range, if a tile has one. */
function storedAt([start, end]: Range): { level: number; place: number } | null {
  for (let level = 0, span = 1; span <= end - start; level++, span *= TILE_WIDTH)
    if (span === end - start) return { level, place: start / span };
  return null;
}

/** The tiles that the hashes of these subtrees are made from. */
export function tilesFor(ranges: Range[]): TileId[] {
  const tiles = new Map<string, TileId>();
  for (const [first, end] of ranges) {
    for (let start = first; start < end; ) {
      let [level, span] = [0, 1];
      while (span * TILE_WIDTH <= end - start) [level, span] = [level + 1, span * TILE_WIDTH];
      const tile = { level, index: Math.floor(start / span / TILE_WIDTH) };
      tiles.set(nameOf(tile), tile);
      start += Math.floor((end - start) / span) * span;
    }
  }
  return [...tiles.values()];
}

/** As much of a tree as some of its tiles show. */
export class TiledTree {
  readonly #tiles = new Map<string, Tile>();
  /** Proofs for neighbouring leaves share most of their hashes. */
  readonly #known = new Map<string, Hash>();

  constructor(tiles: Tile[] = []) {
    for (const tile of tiles) this.#tiles.set(nameOf(tile), tile);
  }

  /** For the whole tree at some size, or for a range that a proof names. */
  hashOf(range: Range): Hash {
    const name = range.join();
    const hash = this.#known.get(name) ?? this.#compute(range);
    this.#known.set(name, hash);
    return hash;
  }

  /** Adds leaves to a tree of this size, and gives the tiles that changed. It needs `tilesFor([[0, size]])`. */
  append(size: number, leaves: Hash[]): Tile[] {
    const changed: Tile[] = [];
    for (let [level, place, row] = [0, size, leaves]; row.length > 0; level++) {
      const above: Hash[] = [];
      const span = TILE_WIDTH ** (level + 1);
      for (let done = 0; done < row.length; ) {
        const [index, width] = [Math.floor((place + done) / TILE_WIDTH), (place + done) % TILE_WIDTH];
        const added = row.slice(done, done + TILE_WIDTH - width);
        const before = width > 0 ? this.#slice({ level, index }, 0, width) : new Uint8Array();
        const tile = { level, index, hashes: concatBytes(before, ...added) };
        this.#tiles.set(nameOf(tile), tile);
        changed.push(tile);
        if (width + added.length === TILE_WIDTH) above.push(this.#join([index * span, (index + 1) * span]));
        done += added.length;
      }
      [place, row] = [Math.floor(place / TILE_WIDTH), above];
    }
    return changed;
  }

  #compute(range: Range): Hash {
    if (range[0] === range[1]) return EMPTY_ROOT;
    const stored = storedAt(range);
    if (!stored) return this.#join(range);
    const { level, place } = stored;
    return this.#slice({ level, index: Math.floor(place / TILE_WIDTH) }, place % TILE_WIDTH, 1);
  }

  #join([start, end]: Range): Hash {
    const split = splitOf([start, end]);
    return nodeHash(this.#compute([start, split]), this.#compute([split, end]));
  }

  #slice(id: TileId, first: number, count: number): Uint8Array {
    const hashes = this.#tiles
      .get(nameOf(id))
      ?.hashes.subarray(first * HASH_BYTES, (first + count) * HASH_BYTES);
    if (hashes?.length !== count * HASH_BYTES) throw new RangeError("a tile is missing");
    return hashes;
  }
}

/** The tiles and root of a new tree. */
export function buildTree(leaves: Hash[]): { tiles: Tile[]; root: Hash } {
  const tree = new TiledTree();
  return { tiles: tree.append(0, leaves), root: tree.hashOf([0, leaves.length]) };
}

const TILE_PATH =
  /^(entries|[1-6]?\d)\/((?:x(?!000)\d{3}\/(?:x\d{3}\/){0,3})?\d{3})(?:\.p\/([1-9]\d{0,2}))?$/;

/** Reads what follows `/tile/`. A bundle of entries has the shape of a tile of level 0. */
export function parseTilePath(path: string): (TileId & { width: number; isBundle: boolean }) | null {
  const [, level, index, width] = TILE_PATH.exec(path) ?? [];
  if (!level || !index || Number(width) >= TILE_WIDTH) return null;
  const isBundle = level === "entries";
  return {
    level: isBundle ? 0 : Number(level),
    index: Number(index.replace(/\D/g, "")),
    width: Number(width ?? TILE_WIDTH),
    isBundle,
  };
}

/** Each entry, after its length in two bytes. */
export function bundleOf(entries: Uint8Array[]): Uint8Array {
  return concatBytes(...entries.flatMap((entry) => [Uint8Array.of(entry.length >> 8, entry.length), entry]));
}
