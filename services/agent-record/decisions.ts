import { SELF } from "../../core/agents/reach.ts";
import { allows } from "../../core/keys/permissions.ts";
import { type KeySettings, lineOf } from "../../core/keys/settings.ts";
import {
  type DecisionQuery,
  type DecisionRow,
  type DecisionScope,
  findTaggedCall,
  listDecisions,
} from "../../db/queries/guard-decisions.ts";
import { shipJournal } from "../accounts/client.ts";
import { visibleAgent } from "../agents/rulebooks.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";

type Reader = KeyHolder & { key: { settings: KeySettings } };

interface Wanted extends Omit<DecisionQuery, keyof DecisionScope> {
  agentHash?: string;
  callId?: string;
}

async function scopeOf(ctx: Context, reader: Reader, agentHash?: string): Promise<DecisionScope> {
  const {
    accountId,
    key: { settings },
  } = reader;
  const session = settings.parent ? settings.hash : undefined;
  if (agentHash !== undefined && agentHash !== SELF)
    return { accountId, session, line: (await visibleAgent(ctx, reader, agentHash)).line };
  if (agentHash === SELF || !allows(settings, "read_team"))
    return { accountId, session, line: lineOf(settings) };
  return { accountId, teamId: settings.teamId ?? undefined };
}

/** The guard's decisions that the reader may see. */
export async function readDecisions(ctx: Context, reader: Reader, wanted: Wanted): Promise<DecisionRow[]> {
  const { agentHash, callId, ...query } = wanted;
  const scope = await scopeOf(ctx, reader, agentHash);
  await shipJournal(ctx, scope.accountId);
  if (callId === undefined) return listDecisions(ctx.db, { ...scope, ...query });

  const call = await findTaggedCall(ctx.db, scope.accountId, callId);
  if (!call?.decisionTag) return [];
  const { line, keyHash, decisionTag: digest } = call;
  const fits = (scope.line ?? line) === line && (scope.session ?? keyHash) === keyHash;
  return fits && (query.digest ?? digest) === digest
    ? listDecisions(ctx.db, { ...scope, ...query, line, digest })
    : [];
}
