import { threadTtlMs } from "../../core/courier/config.ts";
import { EXPIRED_SESSION_LIFE_MS } from "../../core/courier/limits.ts";
import { redactIdentifier } from "../../core/redaction/text.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { UNANSWERED } from "../../services/courier/agent.ts";
import { agentFor } from "../../services/courier/agents.ts";
import { type Binding, bindingIn, setup } from "../../services/courier/setup.ts";
import { log } from "../../services/log.ts";
import { expireRows } from "../retention.ts";
import { identityOf } from "./leg.ts";
import { audit } from "./outbox.ts";
import { INTERACTIONS, OUTBOX, PRESSES, REPLIES } from "./schema.ts";
import type { Shop } from "./shop.ts";
import type { Turn } from "./store.ts";
import { endTurn } from "./turn-end.ts";

/** Counts what retention takes. */
export type Tell = (what: string, rows: number) => void;

const EMPTIED = {
  stranded_replies: REPLIES,
  cleared_interactions: INTERACTIONS,
  abandoned_presses: PRESSES,
  abandoned_outbox: OUTBOX,
};

/** By binding. An agent that is down costs this isolate one time-out in a sweep, and not one for each task. */
const silentUntil = new Map<string, number>();
const SILENCE_MS = 10 * MINUTE_MS;

export function logged(counts: Record<string, number>): Tell {
  return (what, rows) => {
    if (rows === 0) return;
    counts[what] = (counts[what] ?? 0) + rows;
    log("retention_applied", { rule: `Thread.${what}`, rows });
  };
}

/** It comes before any other work, so that nothing is sent that should be gone. */
export function emptyOldRows({ store }: Shop, sql: SqlStorage, tell: Tell): void {
  if (!store.tables.exist) return;
  for (const [what, table] of Object.entries(EMPTIED)) tell(what, expireRows(sql, table, Date.now()).length);
}

/** When the session is to be deleted, by its binding as that is now. From then on, a task that it still has is ended. */
export async function sessionHorizon(
  shop: Shop,
  isTurnRunning: () => boolean,
  tell: Tell,
): Promise<{ horizon: number; binding: Binding | null }> {
  const { ctx, store } = shop;
  const horizonBy = (known: Awaited<ReturnType<typeof setup.get>>) => {
    const { session } = store;
    const binding = bindingIn(known, session);
    const expiresAt = session.activeAt + threadTtlMs(binding, known.bindings);
    if (expiresAt !== session.expiresAt) store.sessions.update(session.id, { expiresAt });
    return { binding, horizon: expiresAt + EXPIRED_SESSION_LIFE_MS };
  };
  const cached = horizonBy(await setup.recent(ctx));
  if (Date.now() < cached.horizon) return cached;
  // Nothing is deleted on the word of an old copy.
  const { binding, horizon } = horizonBy(await setup.reload(ctx));
  if (Date.now() >= horizon && store.turn && !isTurnRunning())
    await endStaleTurn(shop, binding, store.turn, tell);
  return { horizon, binding };
}

/** The agent is asked to cancel as a courtesy. Its prompt is left, and a press on it is told that the question is gone. */
async function endStaleTurn(shop: Shop, binding: Binding | null, turn: Turn, tell: Tell): Promise<void> {
  const { ctx, store, vault } = shop;
  await vault.unlock(ctx, store.session);
  const cancel = binding ? await cancelStale(shop, binding, turn) : "no_binding";
  const interactions = Number(store.interaction?.state === "pending");
  endTurn(shop, turn.id, "queued_at");
  if (!turn.taskId) return;
  const details = { context: redactIdentifier(store.session.contextId ?? ""), cancel, interactions };
  audit(shop, { action: "courier.stale_task_ended", subject: redactIdentifier(turn.taskId), details });
  tell("stale_tasks", 1);
  tell("stale_task_interactions", interactions);
}

async function cancelStale({ ctx, store }: Shop, binding: Binding, turn: Turn): Promise<string> {
  if (Date.now() < (silentUntil.get(binding.id) ?? 0)) return "skipped";
  const outcome = await (await agentFor(ctx, binding)).cancel(identityOf(store.session, binding, turn));
  if (outcome === UNANSWERED) silentUntil.set(binding.id, Date.now() + SILENCE_MS);
  return outcome;
}

export function tellDeleted({ store }: Shop, tell: Tell): void {
  tell("expired_sessions", store.sessions.count());
  for (const name of ["replies", "interactions", "presses", "outbox"] as const)
    tell(`session_${name}`, store[name].count());
}
