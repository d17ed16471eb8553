import { type FileKind, filesOf, type Owner, parseFileId } from "../../core/batches/batch.ts";
import { fail } from "../../core/errors.ts";
import { allows } from "../../core/keys/permissions.ts";
import type { KeySettings } from "../../core/keys/settings.ts";
import { type BatchRow, findBatch, listBatches, type Viewer } from "../../db/queries/batches.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import type { View } from "./api.ts";
import { askBatch } from "./client.ts";

/** A key that may read the account, or its team, sees each such batch's counts and cost, and the content of none but its own. */
type Reader = Owner & { key?: { settings: KeySettings } };

async function viewerOf(ctx: Context, { accountId, keyHash, key }: Reader): Promise<Viewer> {
  if (!key || !allows(key.settings, "read_team")) return { accountId, keyHash };
  const { teamId } = key.settings;
  if (teamId === null) return { accountId };
  // A new key of the team's may still be in the journal.
  await shipJournal(ctx, accountId);
  return { accountId, teamId };
}

/** The row is a few seconds behind a running batch, and has none of the sender's words. */
export async function viewOf(ctx: Context, { keyHash }: Owner, row: BatchRow): Promise<View> {
  const isReadable = row.keyHash === keyHash && !row.isPurged;
  const view = isReadable ? await askBatch(ctx, row.id, (batch) => batch.view()) : null;
  return view ?? { batch: row, labels: {} };
}

export async function viewBatch(ctx: Context, reader: Reader, id: string): Promise<View> {
  const row = await findBatch(ctx.db, await viewerOf(ctx, reader), id);
  const view = row && (await viewOf(ctx, reader, row));
  if (view?.batch.createdAt) return view;
  return fail("not_found", "This key has no such batch. GET /v1/batches lists those that it can see.");
}

/** For what only the sender may do. */
export function viewOwnBatch(ctx: Context, { accountId, keyHash }: Owner, id: string): Promise<View> {
  return viewBatch(ctx, { accountId, keyHash }, id);
}

export async function pageOfBatches(ctx: Context, reader: Reader, after: string | null, limit: number) {
  const rows = await listBatches(ctx.db, await viewerOf(ctx, reader), after, limit + 1);
  const views = await Promise.all(rows.slice(0, limit).map((row) => viewOf(ctx, reader, row)));
  return { views, hasMore: rows.length > limit };
}

export interface FileView extends View {
  kind: FileKind;
}

/** A file that this key has or had. */
export async function findFile(ctx: Context, owner: Owner, publicId: string): Promise<FileView> {
  const { id, kind } = parseFileId(publicId);
  const row = await findBatch(ctx.db, owner, id);
  if (row) return { ...(await viewOf(ctx, owner, row)), kind };
  return fail("not_found", "This key has no such file. An unused file is kept for 24 hours.");
}

export async function readableFile(ctx: Context, owner: Owner, publicId: string): Promise<FileView> {
  const file = await findFile(ctx, owner, publicId);
  if (filesOf(file.batch, Date.now()).includes(file.kind)) return file;
  if (file.kind === "input" || Date.now() >= file.batch.keptUntil) return contentGone();
  return fail(
    "not_found",
    "The batch has no such file. Its output_file_id and error_file_id name those that it has.",
  );
}

export function contentGone(): never {
  const message =
    "That content has been deleted. An input goes when its batch ends or after 24 unused hours, and results 24 hours after the end.";
  return fail("content_expired", message);
}
