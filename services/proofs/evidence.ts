import { decodeJwt, decodeProtectedHeader } from "jose";
import { kidHash } from "../../core/proofs/examiner.ts";
import type { Evidence } from "../../core/proofs/formats.ts";
import type { ReceiptClaims } from "../../core/receipts/claims.ts";
import { formatKey } from "../../core/tlog/note.ts";
import { findEntries } from "../../db/queries/tlog.ts";
import { anchorPaths } from "../anchors/paths.ts";
import { provePrices } from "../catalogue/price-list.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { readHead, signHead } from "../tlog/checkpoint.ts";
import { logIdentity } from "../tlog/identity.ts";
import { consistencySince, proveEntries } from "../tlog/proofs.ts";

export interface LogSizes {
  /** The size of the checkpoint to prove everything up to. Default: the newest. */
  size?: number;
  /** The size of an earlier checkpoint that the reader has. */
  since?: number;
}

interface Wanted extends LogSizes {
  /** Receipts that this gateway signed. */
  receipts: string[];
  /** Any other JWS that goes with them, whose key must be proved too. */
  alsoSigned?: string[];
}

export async function gatherEvidence(
  ctx: Context,
  { receipts, alsoSigned = [], size, since }: Wanted,
): Promise<Evidence> {
  const claims = receipts.map((receipt) => decodeJwt<ReceiptClaims>(receipt));
  const kids = new Set([...receipts, ...alsoSigned].map((jws) => decodeProtectedHeader(jws).kid ?? ""));
  const [ids, priceRefs] = [claims.map(({ id }) => id), claims.flatMap(({ price }) => price ?? [])];
  const paths = await anchorPaths(ctx, ids);
  const prices = await provePrices(ctx, priceRefs);
  const roots = new Set([...paths.values(), ...prices].map(({ root }) => root));
  const rows = await findEntries(ctx.db, [...roots, ...[...kids].map(kidHash)]);
  const head = await readHead(ctx, size);
  const within = new Set(rows.filter(({ position }) => position < head.size).map(({ sha256 }) => sha256));
  return {
    keys: {
      keys: (await keyring.get(ctx)).publicKeys.filter(({ kid }) => kids.has(kid)),
    },
    log_key: formatKey((await logIdentity.get(ctx)).key),
    checkpoint: await signHead(ctx, head),
    consistency: await consistencySince(ctx, since, head),
    entries: await proveEntries(ctx, rows, head),
    anchors: Object.fromEntries([...paths].filter(([, { root }]) => within.has(root))),
    prices,
  };
}
