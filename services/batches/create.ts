import { batchId, fileId } from "../../core/batches/batch.ts";
import { fail } from "../../core/errors.ts";
import { sameSpelling } from "../../core/idempotency/rules.ts";
import { claimFor } from "../../db/queries/batches.ts";
import type { Context } from "../context.ts";
import type { KeyBearer } from "../keys/api-keys.ts";
import type { Terms, View } from "./api.ts";
import { askBatch } from "./client.ts";
import { viewBatch } from "./read.ts";

interface Creation {
  /** The file, which is the sender's. */
  id: string;
  terms: Terms;
  idempotencyKey: string | undefined;
  /** With the terms, this tells one request from another: the file's id, or the hash of inline requests. */
  input: string;
}

/** Makes a file's one batch. A replay may give the batch of another file, with the same content. */
export async function createBatch(
  ctx: Context,
  sender: KeyBearer,
  creation: Creation,
): Promise<View & { isReplay: boolean }> {
  const claimant = await claimantOf(ctx, sender, creation);
  const id = claimant?.id ?? creation.id;
  if (claimant?.createdAt) return { ...(await viewBatch(ctx, sender, id)), isReplay: true };

  // The first request with the key may have died before it came this far, so a retry finishes its work.
  let wasRetried = false;
  const { isNew, ...view } = await askBatch(ctx, id, (batch, isRetry) => {
    wasRetried = isRetry;
    return batch.create(creation.terms);
  });
  if (isNew || wasRetried || claimant) return { ...view, isReplay: !isNew && !wasRetried };
  const message = `${fileId(id, "input")} has been used for ${batchId(id)}, and a file makes one batch. Read that batch, or upload the file again. Nothing more was charged.`;
  // OpenAI's SDKs would otherwise send a request again after a 409.
  const headers = { "x-should-retry": "false" };
  return fail("conflict", message, { param: "input_file_id", metadata: { batch_id: batchId(id) }, headers });
}

async function claimantOf(ctx: Context, sender: KeyBearer, { id, terms, idempotencyKey, input }: Creation) {
  if (idempotencyKey === undefined) return null;
  const sealer = sender.sealer("batches");
  const fingerprint = sealer.digest("request", input, sameSpelling(terms));
  const claim = { claim: sealer.digest("key", idempotencyKey), fingerprint, claimedAt: Date.now() };
  const claimant = await claimFor(ctx.db, id, claim);
  if (!claimant || claimant.fingerprint === fingerprint) return claimant;
  const message =
    "This Idempotency-Key was used for a different batch in the last 24 hours. Use a new key for each batch. Nothing was charged.";
  return fail("idempotency_key_reused", message, { param: "Idempotency-Key" });
}
