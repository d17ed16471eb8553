import type { Intent } from "../agents/intent.ts";
import type { ReasonCode, Verdict } from "../agents/reasons.ts";
import type { Rulebook } from "../agents/rulebook.ts";
import type { Outcome } from "../agents/tally.ts";
import type { Lane } from "../lanes/lanes.ts";
import type { Pico } from "../money/pico.ts";
import { outcomeIn, rulingIn, type StoredEvent } from "./rulings.ts";

// What happened to an agent, as the steps that a replay takes.

/** Of events, and as many of calls. */
export const MAX_REPLAYED_ROWS = 10_000;
/** Under the 10 MB that Neon answers with. */
export const MAX_REPLAYED_CHARS = 5_000_000;
/** Names times patterns. A Worker's clock stands still while it computes, so this bounds the time. */
const MAX_COMPARISONS = 5_000_000;

export interface EndedCall {
  id: string;
  model: string;
  lane: Lane;
  outputTokens: number;
  /** With what its provider billed to the account's own key. Null if it was not served. */
  costPico: Pico | null;
  startedAt: number;
  endedAt: number;
}

export interface Request {
  kind: "request";
  at: number;
  id: string;
  intent: Intent;
  /** What the rulebook of the time said. Null if the key had none, so that the intent is only what was used. */
  was: Verdict["decision"] | null;
  wasApproved: boolean;
  /** False for a call whose end is not known. */
  hasEnd: boolean;
}

export type Step =
  | Request
  | { kind: "end"; at: number; id: string; costPico: Pico | null }
  | { kind: "outcome"; at: number; id: string; outcome: Outcome }
  | { kind: "owner_stop" | "resumption"; at: number };

/** With these the rulebook asked, and it was the approval that failed. */
const OF_APPROVALS: ReasonCode[] = ["cannot_wait", "approval_denied", "approval_invalid"];

type Journalled<Row> = Row & { journalSeq?: number | null };

/** Oldest first, like `events`. Racing calls share a millisecond, so within one the account's journal has the order. */
export function stepsOf(events: Journalled<StoredEvent>[], calls: Journalled<EndedCall>[]): Step[] {
  const ended = new Set(calls.map(({ id }) => id));
  const recorded = events.flatMap((event) => {
    const step = stepOf(event, ended);
    return step ? { step, place: event.journalSeq ?? 0 } : [];
  });
  const ruled = new Set(recorded.flatMap(({ step }) => (step.kind === "request" ? step.id : [])));
  const unruled = calls
    .filter(({ id }) => !ruled.has(id))
    .map((call) => ({ step: unruledRequest(call), place: 0 }));
  const begun = [...unruled, ...recorded];
  const starts = new Map(begun.flatMap((one) => (one.step.kind === "request" ? [[one.step.id, one]] : [])));
  const ends = calls.map(({ id, costPico, endedAt: at, journalSeq }) => {
    const start = starts.get(id);
    // One without a charge has no place. It goes as early as it can, as it does when calls follow one another.
    const place = journalSeq ?? (start?.step.at === at ? start.place : -1);
    return { step: { kind: "end", at, id, costPico } as const, place };
  });
  return [...begun, ...ends]
    .sort((a, b) => a.step.at - b.step.at || a.place - b.place)
    .map(({ step }) => step);
}

function stepOf(event: StoredEvent, ended: Set<string>): Step | null {
  const { at, action, subject: id, details } = event;
  if (action === "action.reported") return { kind: "outcome", at, id, outcome: outcomeIn(details) };
  if (action === "agent.resumed") return { kind: "resumption", at };
  if (action === "agent.stopped") return details.cause === "owner" ? { kind: "owner_stop", at } : null;
  const ruling = rulingIn(event);
  if (!ruling) return null;
  const { intent, decision, reasons, approvalId } = ruling;
  const was = reasons.some((code) => OF_APPROVALS.includes(code)) ? "ask" : decision;
  const wasApproved = decision === "allow" && approvalId !== undefined;
  return { kind: "request", at, id, intent, was, wasApproved, hasEnd: ended.has(id) };
}

function unruledRequest({ id, model, lane, outputTokens, costPico, startedAt: at }: EndedCall): Request {
  const intent: Intent = {
    kind: "call",
    models: [model],
    lane,
    tools: null,
    outputTokens,
    costPico: costPico ?? 0n,
  };
  return { kind: "request", at, id, intent, was: null, wasApproved: false, hasEnd: true };
}

/** The earliest time from which a draft can be run over these steps within `MAX_COMPARISONS`. */
export function affordableFrom(steps: Step[], { models, tools, actions }: Rulebook): number {
  const sizeOf = (lists?: { allow?: string[]; deny?: string[] }) =>
    (lists?.allow?.length ?? 0) + (lists?.deny?.length ?? 0);
  let comparisons = 0;
  for (const step of steps.toReversed()) {
    if (step.kind !== "request") continue;
    const { intent } = step;
    comparisons +=
      intent.kind === "call"
        ? intent.models.length * sizeOf(models) + (intent.tools?.length ?? 0) * sizeOf(tools)
        : sizeOf(actions) + sizeOf(actions?.targets) + (actions?.ask?.length ?? 0);
    if (comparisons > MAX_COMPARISONS) return step.at + 1;
  }
  return 0;
}
