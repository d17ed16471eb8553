import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { createBatch } from "../../services/batches/create.ts";
import { findFile } from "../../services/batches/read.ts";
import { route } from "../route.ts";
import { CREATION_HEADERS, checkHeaders, created, projectTerm } from "./creation.ts";
import { BatchObject, BatchTerms, presentBatch } from "./shapes.ts";

export const createFromFile = route({
  method: "post",
  path: "/v1/batches",
  summary: "Run an uploaded file as a batch",
  access: "send_batches",
  reads: {
    body: {
      class: "content",
      use: "Names the file and the endpoint. Its metadata is given back with the batch.",
      kept: "The metadata, sealed under a data key, until 24 hours after the batch ends.",
    },
    headers: CREATION_HEADERS,
  },
  body: BatchTerms.extend({ input_file_id: z.string().max(100) }),
  reply: BatchObject,
  async handle({ ctx, caller, body: { input_file_id: input, endpoint, metadata }, headers }) {
    const idempotencyKey = checkHeaders(headers);
    const { batch, kind } = await findFile(ctx, caller, input);
    if (kind !== "input")
      fail("invalid_request", "input_file_id is a file of results. Give an uploaded file.", {
        param: "input_file_id",
      });
    const creation = {
      id: batch.id,
      terms: { endpoint, metadata, ...projectTerm(headers) },
      idempotencyKey,
      input,
    };
    const { isReplay, ...view } = await createBatch(ctx, caller, creation);
    return created(presentBatch(view), isReplay);
  },
});
