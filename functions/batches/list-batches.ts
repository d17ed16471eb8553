import * as z from "zod";
import { parseBatchId } from "../../core/batches/batch.ts";
import { pageOfBatches } from "../../services/batches/read.ts";
import { route } from "../route.ts";
import { pageOf } from "../shapes.ts";
import { BatchObject, listOf, presentBatch, presentList } from "./shapes.ts";

/** Each batch that still has content is a question to its object. */
const limit = z.coerce.number().int().min(1).max(100).default(20);
const after = z
  .string()
  .regex(/^(batch_[0-9a-f]{32})?$/, "must be the id of a batch")
  .default("")
  .transform((id) => parseBatchId(id) || null);

export const listBatches = [
  route({
    method: "get",
    path: "/v1/batches",
    summary: "List batches, newest first",
    access: "read_own",
    query: z.object({ after, limit }),
    reply: listOf(BatchObject),
    async handle({ ctx, caller, query }) {
      const { views, hasMore } = await pageOfBatches(ctx, caller, query.after, query.limit);
      return presentList(views.map(presentBatch), hasMore);
    },
  }),
  route({
    method: "get",
    path: "/api/v1/batches",
    summary: "List batches, newest first",
    access: "read_own",
    query: z.object({ cursor: after, limit }),
    reply: pageOf(BatchObject),
    async handle({ ctx, caller, query }) {
      const { views, hasMore } = await pageOfBatches(ctx, caller, query.cursor, query.limit);
      const data = views.map(presentBatch);
      return { data, next_cursor: hasMore ? (data.at(-1)?.id ?? null) : null };
    },
  }),
];
