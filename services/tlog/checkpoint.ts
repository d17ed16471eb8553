import { fail } from "../../core/errors.ts";
import { checkpointText } from "../../core/tlog/checkpoint.ts";
import { EMPTY_ROOT, type Head } from "../../core/tlog/merkle.ts";
import { formatKey, signatureLine, signedMessage } from "../../core/tlog/note.ts";
import { findCheckpoint } from "../../db/queries/tlog.ts";
import { cosignatureLines } from "../../db/queries/witnesses.ts";
import type { Context } from "../context.ts";
import { logIdentity } from "./identity.ts";

export function logDamaged(): never {
  return fail(
    "log_damaged",
    "The log's tables were changed outside the gateway. Its operator must restore them.",
  );
}

/** The newest head, or the one of this size. Only one that the gateway itself committed is given. */
export async function readHead(ctx: Context, size?: number): Promise<Head> {
  const [row, identity] = await Promise.all([findCheckpoint(ctx.db, size), logIdentity.get(ctx)]);
  if (!row && size)
    fail(
      "not_found",
      `The log has had no checkpoint of size ${size}. GET /tlog/checkpoint gives the newest.`,
    );
  if (!row) return { size: 0, root: EMPTY_ROOT };
  return row.mac === identity.mac(row.size, row.root)
    ? { size: row.size, root: Uint8Array.fromHex(row.root) }
    : logDamaged();
}

/** Signed as it is read, so that an addition which lost a race never had a signature. Ed25519 gives the same one each time. */
export async function ownSignature(ctx: Context, head: Head) {
  const { key, sign } = await logIdentity.get(ctx);
  const text = checkpointText({ ...head, origin: key.name });
  const signature = await sign(signedMessage(text, null));
  return { key, text, signature, line: signatureLine(key, signature, null) };
}

/** The checkpoint as readers get it: with the log's signature, and then its witnesses'. */
export async function signHead(ctx: Context, head: Head): Promise<string> {
  const { text, line } = await ownSignature(ctx, head);
  const witnesses = ctx.config.LOG_WITNESSES.map(({ key }) => formatKey(key));
  const cosignatures = witnesses.length > 0 ? await cosignatureLines(ctx.db, head.size, witnesses) : [];
  return `${text}\n${line}${cosignatures.join("")}`;
}
