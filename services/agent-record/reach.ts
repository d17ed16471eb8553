import type { Reached } from "../../core/agent-record/reach.ts";
import type { AuditEvent, Details } from "../../core/audit/events.ts";
import { decideAt, shipJournal } from "../accounts/client.ts";
import { errandOf } from "../agents/rulebooks.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { countRate } from "../limiter/rates.ts";

export interface Subject extends Reached {
  accountId: string;
}

/** Work that reads much of a history, and how often a key may ask for it in a minute. An account may six times as often. */
const RATES = { replay: 10, certificate: 10, standing: 30, track_record: 5, inclusion: 30 };
const KEYS_WORTH = 6;

interface Errand {
  hash: string;
  as: "readRecordOf" | "speakFor";
  work?: keyof typeof RATES;
}

/** Checks that the caller may, and returns once Postgres has all that the agent has done. */
export async function openRecord(
  ctx: Context,
  caller: KeyHolder,
  { hash, as, work }: Errand,
): Promise<Subject> {
  const { accountId, keyHash } = caller;
  const agent = await decideAt(ctx, accountId, as, errandOf(caller, hash));
  if (work) {
    const count = (who: string, id: string, rpm: number) =>
      countRate(ctx, { of: [`agent ${work}`, id], rpm, who: `On this route, ${who}` });
    await count("this key", keyHash, RATES[work]);
    await count("this account", accountId, RATES[work] * KEYS_WORTH);
  }
  await shipJournal(ctx, accountId);
  return { ...agent, accountId };
}

export function auditOf(agent: Subject, action: AuditEvent["action"], details: Details = {}): AuditEvent {
  return {
    at: Date.now(),
    actor: agent.actor,
    action,
    subject: agent.keyHash,
    teamId: agent.teamId,
    details,
  };
}
