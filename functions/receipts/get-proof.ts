import * as z from "zod";
import { GENERATION_ID } from "../../core/calls/generation.ts";
import { PAYMENT_ID } from "../../core/chain/transfers.ts";
import { fail } from "../../core/errors.ts";
import { ReceiptProof } from "../../core/proofs/formats.ts";
import { REFUND_ID } from "../../core/refunds/claims.ts";
import { findEntries } from "../../db/queries/tlog.ts";
import { anchorPaths } from "../../services/anchors/paths.ts";
import { readHead } from "../../services/tlog/checkpoint.ts";
import { consistencySince, proveEntry } from "../../services/tlog/proofs.ts";
import { route } from "../route.ts";
import { GenerationId } from "../shapes.ts";
import { EvidenceQuery } from "../tlog/shapes.ts";

/** An unknown id gets the same answer as a call that is waiting for its anchor. */
export const getProof = route({
  method: "get",
  path: "/api/v1/receipts/{id}/proof",
  summary: "Prove that a receipt is in the transparency log",
  access: "public",
  params: z.object({ id: GenerationId }),
  query: EvidenceQuery,
  reply: z.object({ data: ReceiptProof }),
  async handle({ ctx, params: { id }, query: { size, since } }) {
    // Anything else is the caller's own text, which must not reach the database.
    const isOurs = [GENERATION_ID, REFUND_ID, PAYMENT_ID].some((form) => form.test(id));
    const path = isOurs ? (await anchorPaths(ctx, [id])).get(id) : undefined;
    const [row] = path ? await findEntries(ctx.db, [path.root]) : [];
    if (!path || !row)
      fail("not_anchored", "No receipt with that id is anchored. Receipts are anchored each hour.");
    const head = await readHead(ctx, size);
    const consistency = await consistencySince(ctx, since, head);
    return { data: { ...path, log: { ...(await proveEntry(ctx, row, head.size)), consistency } } };
  },
});
