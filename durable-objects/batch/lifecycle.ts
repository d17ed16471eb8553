import {
  dataKeyId,
  ENDED,
  ended,
  type FileKind,
  filesOf,
  isAmong,
  newUpload,
  type Owner,
  RUNNING,
  type Status,
  started,
} from "../../core/batches/batch.ts";
import { Validation } from "../../core/batches/validate.ts";
import { catalogueFor } from "../../core/catalogue/catalogue.ts";
import { fail } from "../../core/errors.ts";
import { expandModels } from "../../core/shaping/models.ts";
import { insertUpload } from "../../db/queries/batches.ts";
import type { Terms } from "../../services/batches/api.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import type { Context } from "../../services/context.ts";
import { newDataKey } from "../../services/keyring/data-keys.ts";
import { currentShaping } from "../../services/shaping/current.ts";
import { Contents } from "./contents.ts";
import type { Workshop } from "./line.ts";
import type { BatchStore } from "./store.ts";

// The steps from an upload to an ended batch. The object takes them one at a time.

/** Other objects share this one's thread, so checking a file gives way after this much. */
const CHECKED_BYTES_A_TURN = 256 * 1024;

/** Both keys have an expiry from the start, so they go even if the object is lost. */
export async function begin(ctx: Context, store: BatchStore, id: string, owner: Owner): Promise<Contents> {
  const batch = newUpload(id, owner, Date.now());
  const inputs = newDataKey(ctx, dataKeyId(id, "inputs"), batch.keptUntil);
  const results = newDataKey(ctx, dataKeyId(id, "results"), batch.keptUntil);
  await insertUpload(ctx.db, batch, [inputs.row, results.row]);
  store.begin(batch);
  return new Contents(store.tables, { inputs: inputs.sealer, results: results.sealer });
}

export async function start(shop: Workshop, { endpoint, metadata, project }: Terms): Promise<void> {
  const { ctx, store, contents } = shop;
  const { status, accountId, fileBytes } = store.batch;
  if (status === "uploading") fail("conflict", "The file has not finished uploading. Upload it again.");
  // Afresh, or a model that was added a moment ago would fail the whole batch.
  const known = catalogueFor(await catalogue.reload(ctx), accountId);
  const { settings, line } = await currentShaping(ctx, keyPayer(ctx, store.batch));
  const expand = (models: string[]) => expandModels(models, settings, line).models;
  const validation = new Validation(contents.file(fileBytes), endpoint, known, expand);
  for (let turnEnd = CHECKED_BYTES_A_TURN; validation.step(); ) {
    if (validation.place.offset < turnEnd) continue;
    turnEnd = validation.place.offset + CHECKED_BYTES_A_TURN;
    await scheduler.wait(0);
  }

  const { faults, total } = validation;
  contents.label("results", { metadata, faults });
  const discountBps = ctx.config.BATCH_DISCOUNT_BPS;
  store.update(
    { ...started(Date.now()), endpoint, discountBps, total: faults.length > 0 ? 0 : total },
    { project },
  );
  if (faults.length > 0) end(shop, "failed");
}

/** Once no line is left to run. */
export function finish(shop: Workshop): void {
  const { batch, wasCutShort } = shop.store.state;
  const isLate = wasCutShort || batch.completed + batch.failed < batch.total;
  end(shop, batch.status === "cancelling" ? "cancelled" : isLate ? "expired" : "completed");
}

function end({ store, contents }: Workshop, status: Status): void {
  const { batch } = store;
  contents.dropInputs();
  store.update({ ...ended(batch, status, Date.now()), failed: batch.total - batch.completed });
}

export function cancel({ store }: Workshop): void {
  if (store.batch.status === "in_progress") store.update({ status: "cancelling", cancellingAt: Date.now() });
}

/** True if nothing is left that the sender could read, so that the rest can go too. */
export function deleteFile({ store, contents }: Workshop, kind: FileKind): boolean {
  if (isAmong(store.batch, RUNNING))
    fail("conflict", "The file's batch is running. Cancel it; the input goes when it ends.");
  if (kind === "input") return !isAmong(store.batch, ENDED);
  if (!filesOf(store.batch, Date.now()).includes(kind)) return false;
  contents.dropResults(kind);
  store.update({ [`${kind}Bytes`]: 0 });
  return filesOf(store.batch, Date.now()).length === 0;
}
