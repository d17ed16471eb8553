import type { Pass } from "../../core/account/access.ts";
import type { Admission, Application } from "../../core/account/admit.ts";
import type { Settlement } from "../../core/account/settle.ts";
import type { Generation } from "../../core/calls/generation.ts";
import { type Problem, WaybillError } from "../../core/errors.ts";
import { lineOf } from "../../core/keys/settings.ts";
import { askAccount } from "../accounts/client.ts";
import { takeStep } from "../accounts/payment-steps.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { authorize, withPass } from "../keys/pass.ts";
import type { Witness } from "../routing/health.ts";

/** Whoever pays for a call. The pipeline admits once, and then either settles or releases. */
export interface Payer extends Witness {
  /** How the caller can learn whether a call was charged, if not by asking for its receipt. */
  ifUnconfirmed?: string;
  /** The key whose own settings shape its calls, as far as this isolate knows: see `lineOf`. ADMIT checks it. */
  line(): string;
  /** The key that opened it, if it is a session. It is learnt with `line`. */
  parent?(): string | null;
  admit(application: Omit<Application, keyof Pass | "project">): Promise<Admission>;
  /** What `admit` would check a plan against. Like `admit`, it refuses a payer that may not call. */
  settingsVersion(): Promise<number>;
  settle(generation: Generation): Promise<Settlement>;
  release(id: string, generation: Generation | null): Promise<void>;
  /** Why a call in progress must end now, if it must. Absent for a payer that nobody can stop. */
  halt?(id: string): Promise<Problem | null>;
}

/** Thrown by a payer's `admit` to end a rehearsal, which is no failure. */
export class Planned extends Error {
  override readonly name = "Planned";
}

const MAX_REMEMBERED = 10_000;

/** By hash, for sessions and the keys that replaced another. Neither field ever changes. */
const lines = new Map<string, { line: string; parent: string | null }>();

function noteLine(keyHash: string, line = keyHash, parent: string | null = null): void {
  if (line === keyHash) return;
  if (lines.size >= MAX_REMEMBERED) lines.clear();
  lines.set(keyHash, { line, parent });
}

/** Pays from the prepaid balance of an API key's account. Without a project, the call has its key's. */
export function keyPayer(ctx: Context, holder: KeyHolder, project?: string): Payer {
  const { accountId, keyHash } = holder;
  const openings = new Map<string, number | undefined>();
  const { settle, release } = endingAt(ctx, accountId, (id) => openings.get(id));
  return {
    accountId,
    callerId: keyHash,
    line: () => lines.get(keyHash)?.line ?? keyHash,
    parent: () => lines.get(keyHash)?.parent ?? null,
    settle,
    release,
    halt: async (id) => (await takeStep(ctx, accountId, { type: "watch", id })).result,

    async settingsVersion() {
      const [key, totals] = await Promise.all([
        authorize(ctx, holder, "call"),
        askAccount(ctx, accountId, (account) => account.totals()),
      ]);
      noteLine(keyHash, lineOf(key.settings), key.settings.parent);
      return totals.settingsVersion;
    },

    async admit(application) {
      try {
        const { result } = await withPass(holder, (pass) =>
          takeStep(ctx, accountId, { type: "admit", application: { ...application, ...pass, project } }),
        );
        if (result.kind === "stale") noteLine(keyHash, result.line, result.parent);
        if ("opening" in result) openings.set(application.id, result.opening);
        return result;
      } catch (error) {
        // The hold may have been made and only its answer lost.
        const mayHaveCommitted =
          error instanceof WaybillError && error.problem.type === "account_unavailable";
        if (mayHaveCommitted) ctx.background("release", release(application.id, null));
        throw error;
      }
    },
  };
}

/** How a hold in an account ends. */
export function endingAt(
  ctx: Context,
  accountId: string,
  openingOf: (id: string) => number | undefined,
): Pick<Payer, "settle" | "release"> {
  return {
    async settle(generation) {
      const step = { type: "settle", generation, opening: openingOf(generation.id) } as const;
      const { result, wasRetried } = await takeStep(ctx, accountId, step);
      // Only a dead call's hold is ended by another, so if a retry finds it gone, the first try committed.
      return result.kind === "no_hold" && wasRetried ? { kind: "settled" } : result;
    },
    async release(id, generation) {
      await takeStep(ctx, accountId, { type: "release", id, generation });
    },
  };
}
