import * as z from "zod";
import { SavedPart } from "../../core/statements/formats.ts";
import { readPart } from "../../services/statements/pack.ts";
import { route } from "../route.ts";
import { EvidenceQuery } from "../tlog/shapes.ts";
import { Days } from "./shapes.ts";

export const getPack = route({
  method: "get",
  path: "/api/v1/proof-pack",
  summary: "Fetch a part of a proof pack: receipts, their evidence and a signed manifest",
  access: "read_own",
  query: Days.extend({
    cursor: z
      .string()
      .regex(/^[\w-]{0,2000}$/, "must be a next_cursor from an earlier part")
      .default(""),
    ...EvidenceQuery.shape,
  }),
  reply: z.object({ data: SavedPart, next_cursor: z.string().nullable() }),
  handle: ({ ctx, caller, query }) => readPart(ctx, caller, query),
});
