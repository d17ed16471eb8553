import * as z from "zod";
import { fileId, filesOf, parseFileId } from "../../core/batches/batch.ts";
import { listWithFiles } from "../../db/queries/batches.ts";
import { viewOf } from "../../services/batches/read.ts";
import { route } from "../route.ts";
import { FileObject, listOf, presentFile, presentList } from "./shapes.ts";

export const listFiles = route({
  method: "get",
  path: "/v1/files",
  summary: "List this key's files",
  access: "send_batches",
  query: z.object({
    after: z
      .string()
      .refine((id) => parseFileId(id).id !== "", "must be the id of a file")
      .optional(),
    limit: z.coerce.number().int().min(1).max(10_000).default(100),
    order: z.enum(["asc", "desc"]).default("desc"),
    purpose: z.string().max(100).optional(),
  }),
  reply: listOf(FileObject),
  async handle({ ctx, caller, query: { after, limit, order, purpose } }) {
    const now = Date.now();
    const wanted = {
      inputs: (purpose ?? "batch") === "batch",
      results: (purpose ?? "batch_output") === "batch_output",
    };
    // The first row may have nothing left after the cursor, and one more shows whether the list goes on.
    const query = { ...wanted, order, from: after ? parseFileId(after).id : null, limit: limit + 2 };
    const files = (await listWithFiles(ctx.db, caller, query, now))
      .flatMap((row) => {
        const kinds = filesOf(row, now);
        return (order === "asc" ? kinds : kinds.reverse()).map((kind) => ({
          row,
          kind,
          id: fileId(row.id, kind),
        }));
      })
      .filter(({ id }) => !after || (order === "asc" ? id > after : id < after));
    const data = files.slice(0, limit).map(async ({ row, kind }) => {
      const { labels } = kind === "input" ? await viewOf(ctx, caller, row) : { labels: {} };
      return presentFile({ batch: row, labels, kind });
    });
    return presentList(await Promise.all(data), files.length > limit);
  },
});
