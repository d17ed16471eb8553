import { GENERATION_ID } from "../../core/calls/generation.ts";
import { fail } from "../../core/errors.ts";
import { allows } from "../../core/keys/permissions.ts";
import type { KeySettings } from "../../core/keys/settings.ts";
import { formatDuration } from "../../core/time.ts";
import { ownersOfKey } from "../../db/queries/activity.ts";
import { findGeneration, type GenerationRow } from "../../db/queries/calls.ts";
import { findRefund } from "../../db/queries/refunds.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";

export async function readReceipt(...call: Parameters<typeof readGeneration>): Promise<string> {
  const { receipt } = await readGeneration(...call);
  return receipt ?? fail("not_found", "That call was not served, so it has no receipt. Nothing was charged.");
}

/** Whoever may see a call may see its refund. */
export async function readRefundReceipt(
  ctx: Context,
  accountId: string,
  reader: KeySettings,
  id: string,
): Promise<string> {
  const refund = await findRefund(ctx.db, accountId, id);
  if (refund?.receipt && (await seesCall(ctx, reader, refund))) return refund.receipt;
  return fail(
    "not_found",
    "This key can see no refund with that id. One is issued within a few minutes of its call.",
  );
}

/** An inference key sees its own calls and its sessions'; the other scopes see their team's, or the whole account's. */
export async function readGeneration(
  ctx: Context,
  accountId: string,
  reader: KeySettings,
  id: string,
): Promise<GenerationRow> {
  // The caller's last call may still be in the journal.
  await shipJournal(ctx, accountId);
  // Anything else is the caller's own text, which could end up in the database's logs.
  const row = GENERATION_ID.test(id) ? await findGeneration(ctx.db, accountId, id) : null;
  if (row && (await seesCall(ctx, reader, row))) return row;
  const lifetimeMs = ctx.config.GENERATION_RETENTION;
  const kept = lifetimeMs === null ? "" : ` Calls are kept for ${formatDuration(lifetimeMs)}.`;
  return fail(
    "not_found",
    `This key can see no finished call with that id. The id is in a reply's X-Receipt-Id header.${kept}`,
  );
}

async function seesCall(
  ctx: Context,
  reader: KeySettings,
  { keyHash }: { keyHash: string },
): Promise<boolean> {
  if (keyHash === reader.hash || allows(reader, "read_account")) return true;
  const { teamId, parent } = await ownersOfKey(ctx.db, keyHash);
  return parent === reader.hash || (allows(reader, "read_team") && teamId === reader.teamId);
}
