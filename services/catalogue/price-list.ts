import type { Catalogue } from "../../core/catalogue/catalogue.ts";
import type { Evidence } from "../../core/proofs/formats.ts";
import type { PriceRef } from "../../core/receipts/claims.ts";
import { leafHash } from "../../core/tlog/merkle.ts";
import { buildTree } from "../../core/tlog/tiles.ts";
import { findPriceLists, readPriceLeaves, savePriceList } from "../../db/queries/prices.ts";
import type { Context } from "../context.ts";
import { withPaths } from "../tlog/trees.ts";

// The prices are a tree with a leaf for each offer, so that proving one price does not take them all.

/** Most refreshes find the prices as they were, and need not hash them. */
let last = { text: "", root: "" };

/** Stores the prices before any call can be charged by them, and tells each offer its place. One in shadow is not public, and has none. */
export async function listPrices({ db }: Context, catalogue: Catalogue): Promise<void> {
  const offers = [...catalogue.offers.values()].flat();
  const leaves = offers.map(({ provider, model, pricing }) =>
    JSON.stringify({ provider: provider.id, model, pricing }),
  );
  const text = leaves.join("\n");
  let { root } = last;
  if (text !== last.text && leaves.length > 0) {
    const hashed = leaves.map((leaf) => ({ leaf, hash: leafHash(leaf) }));
    const tree = buildTree(hashed.map(({ hash }) => hash));
    root = tree.root.toHex();
    if ((await findPriceLists(db, [root])).length === 0) {
      const rows = hashed.map(({ leaf, hash }) => ({ leaf, hash: hash.toHex() }));
      await savePriceList(db, { root, size: leaves.length, createdAt: Date.now() }, rows, tree.tiles);
    }
    last = { text, root };
  }
  for (const [index, offer] of offers.entries()) offer.price = { list: root, index };
}

/** Each of these prices that there is, once, with its path. */
export async function provePrices(ctx: Context, refs: PriceRef[]): Promise<Evidence["prices"]> {
  const lists = await findPriceLists(ctx.db, [...new Set(refs.map(({ list }) => list))]);
  const places = lists.flatMap(({ root, size }) => {
    const indices = new Set(
      refs.filter(({ list, index }) => list === root && index < size).map(({ index }) => index),
    );
    return [...indices].map((leaf_index) => ({ root, tree_size: size, leaf_index }));
  });
  const paths = await withPaths(ctx, places);
  const leaves = await readPriceLeaves(
    ctx.db,
    paths.map((path) => path.leafHash),
  );
  return paths.map(({ leafHash: hash, ...path }) => ({ ...path, leaf: leaves.get(hash) ?? "" }));
}
