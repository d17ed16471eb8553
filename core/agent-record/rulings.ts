import type { Ruling } from "../agents/changes.ts";
import type { Intent } from "../agents/intent.ts";
import type { ReasonCode } from "../agents/reasons.ts";
import type { Outcome } from "../agents/tally.ts";
import type { Details } from "../audit/events.ts";
import type { Lane } from "../lanes/lanes.ts";
import type { AgentAction } from "./events.ts";

// A ruling as an event's details, and back. There is one for every call, so what is empty is left out.

type Common = { policy: string; reasons?: ReasonCode[]; approval_id?: string };
type OfCall = { models: string[]; lane: Lane; tools?: string[]; max_tokens: number; max_pico: string };
type OfAction = { name: string; target?: string; amount_pico: string; digest?: string };

/** As Postgres has it. */
export interface StoredEvent {
  at: number;
  actor: string;
  action: AgentAction;
  subject: string;
  details: Details;
}

const PAST = { allow: "allowed", deny: "denied", ask: "asked" } as const;
const DECISION_OF: Record<string, Ruling["decision"]> = { allowed: "allow", denied: "deny", asked: "ask" };

export function rulingAction({ intent, decision }: Ruling): AgentAction {
  return `${intent.kind}.${PAST[decision]}`;
}

export function rulingDetails({ intent, sha256, reasons, approvalId }: Ruling): Details {
  const common: Common = {
    policy: sha256,
    ...(reasons.length > 0 && { reasons }),
    ...(approvalId && { approval_id: approvalId }),
  };
  if (intent.kind === "action") {
    const { name, target, amountPico, digest } = intent;
    return {
      ...common,
      name,
      amount_pico: String(amountPico),
      ...(target && { target }),
      ...(digest && { digest }),
    };
  }
  const { models, lane, tools, outputTokens, costPico } = intent;
  return {
    ...common,
    models,
    lane,
    max_tokens: outputTokens,
    max_pico: String(costPico),
    ...(tools && { tools }),
  };
}

/** Null for an event that is no ruling. */
export function rulingIn({ actor, action, subject, details }: StoredEvent): Omit<Ruling, "line"> | null {
  const [kind, past = ""] = action.split(".");
  const decision = DECISION_OF[past];
  if (!decision || kind === "approval") return null;
  const { policy: sha256, reasons = [], approval_id: approvalId } = details as Common;
  const intent = kind === "call" ? callIn(details as OfCall) : actionIn(details as OfAction);
  return { id: subject, keyHash: actor, sha256, intent, decision, reasons, approvalId };
}

function callIn({ models, lane, tools, max_tokens: outputTokens, max_pico }: OfCall): Intent {
  return { kind: "call", models, lane, tools: tools ?? null, outputTokens, costPico: BigInt(max_pico) };
}

function actionIn({ name, target, amount_pico, digest }: OfAction): Intent {
  const amountPico = BigInt(amount_pico);
  return { kind: "action", name, target: target ?? null, amountPico, digest: digest ?? null };
}

/** Of the details of `action.reported`. */
export function outcomeIn(details: Details): Outcome {
  return { status: details.status as Outcome["status"], amountPico: BigInt(String(details.amount_pico)) };
}
