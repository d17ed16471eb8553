import { RECORD_MS } from "../../core/agent-record/events.ts";
import {
  AUDIT_SEAL_TYPE,
  AUDIT_VERSION,
  type AuditPage,
  type ChainEnds,
  GENESIS,
} from "../../core/audit/chain.ts";
import { isAgentChain, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { isoTime, SECOND_MS, unixSeconds } from "../../core/time.ts";
import { readAudit } from "../../db/queries/audit.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { signJws } from "../keyring/sign.ts";

export async function exportAudit(
  ctx: Context,
  { chain, accountId = chain }: { chain: string; accountId?: string },
  afterSeq: number,
  limit: number,
): Promise<AuditPage> {
  // The account's last change may still be in its journal.
  if (chain !== OPERATOR_CHAIN) await shipJournal(ctx, accountId);
  return sealedPage(ctx, chain, afterSeq, limit);
}

/** One page of a chain. Its ends are signed, or whoever edited a saved copy could just hash it again. */
export async function sealedPage(
  ctx: Context,
  chain: string,
  afterSeq: number,
  limit: number,
): Promise<AuditPage> {
  const { ends: row, entries, hasMore } = await readAudit(ctx.db, chain, afterSeq, limit);
  const retentionMs = isAgentChain(chain) ? RECORD_MS : ctx.config.AUDIT_RETENTION;
  const ends: ChainEnds = {
    v: AUDIT_VERSION,
    chain,
    checkpoint: row ? { seq: row.checkpointSeq, hash: row.checkpointHash } : GENESIS,
    head: row ? { seq: row.headSeq, hash: row.headHash } : GENESIS,
    retention_seconds: retentionMs && retentionMs / SECOND_MS,
  };
  const { signer } = await keyring.get(ctx);
  return {
    ...ends,
    data: entries.map(({ startsAt: _offset, at, ...entry }) => ({
      ...entry,
      at: isoTime(at),
    })),
    next_cursor: hasMore ? String(entries.at(-1)?.seq) : null,
    seal: await signJws(signer, AUDIT_SEAL_TYPE, { ...ends, iat: unixSeconds(Date.now()) }),
  };
}
