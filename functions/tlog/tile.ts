import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { HASH_BYTES } from "../../core/tlog/merkle.ts";
import { bundleOf, parseTilePath, TILE_WIDTH } from "../../core/tlog/tiles.ts";
import { LOG_TREE, readEntries, readTiles } from "../../db/queries/tlog.ts";
import { route } from "../route.ts";

const OCTETS = "application/octet-stream";
const HEADERS = { "content-type": OCTETS, "cache-control": "public, max-age=31536000, immutable" };

const noSuchTile = () =>
  fail("not_found", "The log has no such tile. Its paths are those of c2sp.org/tlog-tiles.");

export const getTile = route({
  method: "get",
  path: "/tlog/tile/{tile}",
  summary: "Read a tile of the log's hashes, or a bundle of its entries",
  access: "public",
  params: z.object({ tile: z.string().describe("Such as 0/000.p/5 or entries/x001/234.") }),
  reply: z.string(),
  replyType: OCTETS,
  async handle({ ctx, params }) {
    const { level, index, width, isBundle } = parseTilePath(params.tile) ?? noSuchTile();
    if (isBundle) {
      const rows = await readEntries(ctx.db, index * TILE_WIDTH, index * TILE_WIDTH + width);
      if (rows.length < width) noSuchTile();
      return new Response(bundleOf(rows.map(({ entry }) => new TextEncoder().encode(entry))), {
        headers: HEADERS,
      });
    }
    const [tile] = await readTiles(ctx.db, [{ tree: LOG_TREE, level, index }]);
    const hashes = tile?.hashes.subarray(0, width * HASH_BYTES);
    return hashes?.length === width * HASH_BYTES ? new Response(hashes, { headers: HEADERS }) : noSuchTile();
  },
});
