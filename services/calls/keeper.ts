import type { Problem } from "../../core/errors.ts";
import type { Pico } from "../../core/money/pico.ts";
import { findGeneration } from "../../db/queries/calls.ts";
import { askAccount, shipJournal } from "../accounts/client.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";

// A reply and its charge are in two objects, and no transaction spans them. So whoever keeps a reply
// stores it first, and after a crash asks the account whether the charge followed.

export interface SignedReply {
  headers: Record<string, string>;
  /** For a stream, what follows the bytes that `Keeper.streamed` was given. */
  body: Uint8Array;
  receipt: string;
  costPico: Pico;
  /** See `shapingIdentity`. */
  shapedBy?: string;
  /** For a whole reply that a guardrail stopped: the error that is thrown once it is charged. `body` is then empty. */
  refusal?: Problem;
}

/** Whoever must have a call's reply even if this Worker dies. */
export interface Keeper {
  /** From `newCallId`. The keeper has stored it, so that it can ask what became of the call. */
  callId: string;
  /** Given each part of a stream as it is sent. */
  streamed?(bytes: Uint8Array): void;
  /**
   * Called just before the charge is committed; if it throws, there is no charge. It may be called
   * again with a smaller bill, and then the last reply is the one that counts.
   */
  keep(reply: SignedReply): Promise<void> | void;
}

export function newCallId(now = Date.now()): string {
  return `gen-${timeOrderedHex(now)}`;
}

type Fate =
  | { kind: "running" }
  /** It had a hold, which is now released, so it can never be charged. */
  | { kind: "abandoned" }
  /** It has no hold and no charge: it failed, or it has not been admitted. */
  | { kind: "uncharged" }
  | { kind: "charged"; receipt: string; costPico: Pico };

/** What became of a call. It counts as running until its hold expires, unless the asker knows that it is dead. */
export async function fateOf(ctx: Context, accountId: string, callId: string, isDead = false): Promise<Fate> {
  const hold = await askAccount(ctx, accountId, (account) => account.abandon(callId, isDead));
  if (hold !== "no_hold") return { kind: hold };
  await shipJournal(ctx, accountId);
  const row = await findGeneration(ctx.db, accountId, callId);
  return row?.receipt
    ? { kind: "charged", receipt: row.receipt, costPico: row.costPico }
    : { kind: "uncharged" };
}
