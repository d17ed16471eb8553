import { RECORD_MS } from "../../core/agent-record/events.ts";
import {
  type AtLeast,
  CERTIFICATE_TYPE,
  PROOF_MS,
  PROOF_VERSION,
  type Signed,
  type Standing,
  untrueClaims,
} from "../../core/agent-record/proofs.ts";
import { WINDOWS } from "../../core/agents/windows.ts";
import { fail } from "../../core/errors.ts";
import { DAY_MS, unixSeconds } from "../../core/time.ts";
import { readMilestones } from "../../db/queries/agent-proofs.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { signJws } from "../keyring/sign.ts";
import type { Subject } from "./reach.ts";

/** Signs claims for seven days, under a pseudonym that nothing else has. */
export async function signAsNobody<Claims extends object>(ctx: Context, type: string, given: Claims) {
  const now = Date.now();
  const times = { iat: unixSeconds(now), exp: unixSeconds(now + PROOF_MS) };
  const claims: Signed & Claims = { v: PROOF_VERSION, sub: `agent_${randomHex(16)}`, ...times, ...given };
  return { claims, signed: await signJws((await keyring.get(ctx)).signer, type, claims) };
}

export async function standingOf({ db }: Context, agent: Subject): Promise<Standing> {
  const now = Date.now();
  const { calls, activeDays, ruledAt, deniedAt, stoppedAt } = await readMilestones(
    db,
    agent.accountId,
    agent.line,
    now,
  );
  // An agent without a rulebook is never denied, so only the days under one count as clean.
  const start = Math.max(agent.hasRules ? (ruledAt ?? now) : now, now - RECORD_MS);
  const daysSince = (at: number | null) => Math.max(0, Math.floor((now - Math.max(start, at ?? 0)) / DAY_MS));
  const unstopped = agent.isStopped ? 0 : daysSince(stoppedAt);
  // Denials leave no event while an agent is stopped, or within a window of one that reached their limit.
  const { lengthMs, grainMs } = WINDOWS.tenMinutes;
  const undenied = Math.min(unstopped, daysSince(deniedAt && deniedAt + lengthMs + grainMs));
  return {
    calls,
    active_days: activeDays,
    days_under_rulebook: daysSince(null),
    days_without_denial: undenied,
    days_without_stop: unstopped,
  };
}

export async function certify(ctx: Context, agent: Subject, at_least: AtLeast) {
  const untrue = untrueClaims(at_least, await standingOf(ctx, agent));
  if (untrue.length > 0) fail("conflict", `${untrue.join(" ")} Nothing was signed.`, { param: "at_least" });
  return signAsNobody(ctx, CERTIFICATE_TYPE, { at_least });
}
