import * as z from "zod";
import { InlineUnpacker } from "../../core/batches/unpack-inline.ts";
import { BatchLine, type Fault, MAX_FAULTS } from "../../core/batches/validate.ts";
import { fail } from "../../core/errors.ts";
import { validate } from "../../core/json/validate.ts";
import { createBatch } from "../../services/batches/create.ts";
import { discard, upload } from "../../services/batches/upload.ts";
import { route } from "../route.ts";
import { CREATION_HEADERS, checkHeaders, created, projectTerm } from "./creation.ts";
import { BatchObject, BatchTerms, presentBatch, REQUESTS } from "./shapes.ts";

const InlineBatch = BatchTerms.extend({ requests: z.array(BatchLine) });

export const createInline = route({
  method: "post",
  path: "/api/v1/batches",
  summary: "Run a list of requests as a batch",
  access: "send_batches",
  reads: { body: REQUESTS, streamedAs: "application/json", headers: CREATION_HEADERS },
  body: InlineBatch,
  reply: z.object({ data: BatchObject }),
  async handle({ ctx, caller, body, headers }) {
    const idempotencyKey = checkHeaders(headers);
    const project = projectTerm(headers);
    const { batch, fields, sha256 } = await upload(ctx, caller, {
      body,
      unpacker: new InlineUnpacker(),
      check: (rest) => validate(InlineBatch, rest),
      filename: () => "requests.jsonl",
    });
    const terms = { endpoint: fields.endpoint, metadata: fields.metadata, ...project };
    try {
      const view = await createBatch(ctx, caller, { id: batch.id, terms, idempotencyKey, input: sha256 });
      refuseFor(view.labels.faults ?? []);
      return created({ data: presentBatch(view) }, view.isReplay);
    } finally {
      // Unless it became a batch that runs, nobody knows of this copy.
      await discard(ctx, batch.id);
    }
  },
});

function refuseFor(faults: Fault[]): void {
  const [first] = faults;
  if (!first) return;
  const place = first.line === null ? "requests" : `requests[${first.line - 1}]`;
  const count = faults.length < MAX_FAULTS ? faults.length : `the first ${MAX_FAULTS}`;
  const rest = faults.length > 1 ? ` error.metadata.errors lists ${count} faults.` : "";
  const message = `${first.line === null ? "" : `Line ${first.line}, `}${place}: ${first.message}${rest} Nothing ran, and nothing was charged.`;
  fail("invalid_request", message, {
    param: first.param ? `${place}.${first.param}` : place,
    metadata: { errors: faults },
  });
}
