import * as z from "zod";
import { parseBatchId } from "../../core/batches/batch.ts";
import { resultsPage, streamed } from "../../services/batches/download.ts";
import { viewOwnBatch } from "../../services/batches/read.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";
import { Id } from "./shapes.ts";

const Result = z.object({
  id: z.string(),
  custom_id: z.string(),
  line: z.int(),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  cost_usd: z.string().optional(),
  receipt: z.string().optional(),
  receipt_salt: z.string().optional(),
  dropped: z.string().optional().describe("As X-Waybill-Dropped."),
  response: z
    .object({ status_code: z.int(), request_id: z.string().nullable(), body: z.looseObject({}) })
    .nullable(),
});

export const listResults = route({
  method: "get",
  path: "/api/v1/batches/{id}/results",
  summary: "Read an ended batch's answers and errors, in the order of its requests",
  access: "send_batches",
  params: Id,
  query: Paging.extend({
    cursor: z
      .string()
      .regex(/^\d{0,9}$/, "must be a next_cursor from an earlier page")
      .default(""),
  }),
  reply: pageOf(Result),
  async handle({ ctx, caller, params, query }) {
    const { batch } = await viewOwnBatch(ctx, caller, parseBatchId(params.id));
    return streamed(resultsPage(ctx, batch.id, Number(query.cursor), query.limit), "application/json");
  },
});
