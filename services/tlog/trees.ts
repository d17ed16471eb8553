import { groupBy } from "../../core/group.ts";
import type { Path } from "../../core/proofs/formats.ts";
import { inclusionRanges, type Range } from "../../core/tlog/merkle.ts";
import { TiledTree, tilesFor } from "../../core/tlog/tiles.ts";
import { readTiles } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";

/** Each needs a few tiles of 11 KB, and Neon answers with up to 10 MB. */
const QUESTIONS_A_READ = 200;

interface Question {
  tree: string;
  ranges: Range[];
}

/** The hashes of some subtrees of some stored trees, in hex. Questions about one tree are cheapest together. */
export async function hashesOf({ db }: Context, questions: Question[]): Promise<string[][]> {
  const answers: string[][] = [];
  for (let start = 0; start < questions.length; start += QUESTIONS_A_READ) {
    const page = questions.slice(start, start + QUESTIONS_A_READ);
    const ids = [...groupBy(page, ({ tree }) => tree)].flatMap(([tree, asked]) =>
      tilesFor(asked.flatMap(({ ranges }) => ranges)).map((id) => ({ ...id, tree })),
    );
    const tiles = groupBy(await readTiles(db, ids), ({ tree }) => tree);
    const trees = new Map([...tiles].map(([tree, its]) => [tree, new TiledTree(its)]));
    for (const { tree, ranges } of page)
      answers.push(ranges.map((range) => (trees.get(tree) ?? new TiledTree()).hashOf(range).toHex()));
  }
  return answers;
}

/** Gives each leaf of an anchor or a price list its path, and its own hash. */
export async function withPaths<Place extends Omit<Path, "hashes">>(ctx: Context, places: Place[]) {
  const questions = places.map(
    ({ root, leaf_index, tree_size }): Question => ({
      tree: root,
      ranges: [[leaf_index, leaf_index + 1], ...inclusionRanges(leaf_index, tree_size)],
    }),
  );
  const answers = await hashesOf(ctx, questions);
  return places.map((place, at) => {
    const [leafHash = "", ...hashes] = answers[at] ?? [];
    return { ...place, hashes, leafHash };
  });
}
