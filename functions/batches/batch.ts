import * as z from "zod";
import { ENDED, isAmong, parseBatchId } from "../../core/batches/batch.ts";
import { fail } from "../../core/errors.ts";
import { askBatch } from "../../services/batches/client.ts";
import { viewBatch, viewOwnBatch } from "../../services/batches/read.ts";
import { route } from "../route.ts";
import { BatchObject, Id, presentBatch } from "./shapes.ts";

type Presented = ReturnType<typeof presentBatch>;

const FORMS = [
  { prefix: "/v1", reply: BatchObject, wrap: (batch: Presented) => batch },
  { prefix: "/api/v1", reply: z.object({ data: BatchObject }), wrap: (data: Presented) => ({ data }) },
];

export const getBatch = FORMS.map(({ prefix, reply, wrap }) =>
  route({
    method: "get",
    path: `${prefix}/batches/{id}`,
    summary: "Read a batch",
    access: "read_own",
    params: Id,
    reply,
    handle: async ({ ctx, caller, params }) =>
      wrap(presentBatch(await viewBatch(ctx, caller, parseBatchId(params.id)))),
  }),
);

export const cancelBatch = FORMS.map(({ prefix, reply, wrap }) =>
  route({
    method: "post",
    path: `${prefix}/batches/{id}/cancel`,
    summary: "Cancel a batch's lines that have not started",
    access: "send_batches",
    params: Id,
    reply,
    async handle({ ctx, caller, params }) {
      const view = await viewOwnBatch(ctx, caller, parseBatchId(params.id));
      const { id, status } = view.batch;
      if (status === "cancelled") return wrap(presentBatch(view));
      if (isAmong(view.batch, ENDED))
        fail("conflict", `The batch has already ended, as ${status}.`, {
          headers: { "x-should-retry": "false" },
        });
      return wrap(presentBatch(await askBatch(ctx, id, (batch) => batch.cancel())));
    },
  }),
);
