import type { Actor } from "../account/journal.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import type { Intent } from "./intent.ts";
import type { ReasonCode } from "./reasons.ts";

export const APPROVAL_STATUSES = ["pending", "approved", "denied", "used", "expired"] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

/** Leave for one request of one key. */
export interface Approval {
  readonly id: string;
  readonly line: string;
  /** The key or the session that asked, which alone can use it. */
  readonly keyHash: string;
  readonly teamId: string | null;
  /** Its amount is the ceiling, and its models are all that the call may reach. */
  readonly intent: Intent;
  /** A keyed digest of the whole request, which cannot confirm a guess at it. */
  readonly digest: string;
  readonly reasons: ReasonCode[];
  readonly status: Exclude<ApprovalStatus, "expired">;
  readonly requestedAt: number;
  readonly expiresAt: number;
  readonly isReminded: boolean;
  readonly decidedAt: number | null;
  readonly decidedBy: Actor | null;
  /** As they were when it was asked for: of calls for a call, and of actions for an action. */
  readonly daySpentPico: Pico;
  readonly dayCapPico: Pico | null;
}

export function statusOf({ status, expiresAt }: Approval, now: number): ApprovalStatus {
  return (status === "pending" || status === "approved") && expiresAt <= now ? "expired" : status;
}

/** One line for whoever decides. */
export function spendContext({ intent, daySpentPico, dayCapPico }: Approval): string {
  const done = intent.kind === "call" ? "It has spent" : "Its actions have come to";
  const cap = dayCapPico === null ? "with no daily cap" : `of a cap of $${formatUsd(dayCapPico)}`;
  return `${done} $${formatUsd(daySpentPico)} in the last 24 hours, ${cap}.`;
}
