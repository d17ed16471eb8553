import type { Stop } from "../agents/agent.ts";
import { stopCause } from "../agents/enforce.ts";
import { evaluate } from "../agents/evaluate.ts";
import { amountOf } from "../agents/intent.ts";
import type { ReasonCode, Verdict } from "../agents/reasons.ts";
import type { Rulebook } from "../agents/rulebook.ts";
import {
  type Tally,
  tallyAction,
  tallyCall,
  tallyCharge,
  tallyDenial,
  tallyOutcome,
  tallyResumption,
  tallyStop,
} from "../agents/tally.ts";
import type { Pico } from "../money/pico.ts";
import type { Request, Step } from "./history.ts";

export interface Replayed {
  request: Request;
  decision: Verdict["decision"];
  reasons: ReasonCode[];
}

export interface Replay {
  results: Replayed[];
  /** Where the draft would have stopped the agent. It stays so until the record has a resumption. */
  stops: Pick<Stop, "at" | "cause">[];
  spentPico: Pico;
  /** The part of that whose calls the draft would not have let through. */
  withheldPico: Pico;
}

interface State extends Replay {
  tally: Tally;
  isStopped: boolean;
  heldPico: Pico;
  /** By call, what it holds; or null if the draft kept it from running. */
  holds: Map<string, Pico | null>;
}

/** Runs what an agent did past a draft, as ADMIT and the guard would have. `tally` is as it stood at the start. */
export function replay(draft: Rulebook, tally: Tally, steps: Step[]): Replay {
  const state: State = {
    results: [],
    stops: [],
    spentPico: 0n,
    withheldPico: 0n,
    tally,
    isStopped: false,
    heldPico: 0n,
    holds: new Map(),
  };
  for (const step of steps) take(state, draft, step);
  const { results, stops, spentPico, withheldPico } = state;
  return { results, stops, spentPico, withheldPico };
}

function take(state: State, draft: Rulebook, step: Step): void {
  if (step.kind === "request") state.results.push(judge(state, draft, step));
  else if (step.kind === "end") end(state, step);
  else if (step.kind === "outcome") state.tally = tallyOutcome(state.tally, step.id, step.outcome);
  else if (step.kind === "owner_stop") state.tally = tallyStop(state.tally, draft, step.at);
  else Object.assign(state, { tally: tallyResumption(state.tally, step.at), isStopped: false });
}

function judge(state: State, draft: Rulebook, request: Request): Replayed {
  const { id, at, intent, was, wasApproved } = request;
  state.holds.set(id, null);
  if (state.isStopped) return { request, decision: "deny", reasons: ["stopped"] };
  const verdict = evaluate(draft, state, intent, at);
  const reasons = verdict.reasons.map(({ code }) => code);
  const decision = verdict.decision === "ask" && wasApproved ? "allow" : verdict.decision;
  if (decision === "deny") deny(state, draft, reasons, at);
  // What was refused then never ran, and was often sent again, so to count it would count it twice.
  if (decision === "allow" && (was ?? "allow") === "allow") run(state, request);
  return { request, decision, reasons };
}

function deny(state: State, draft: Rulebook, reasons: ReasonCode[], at: number): void {
  state.tally = tallyDenial(state.tally, draft, at);
  const cause = stopCause(draft, reasons);
  if (!cause) return;
  state.tally = tallyStop(state.tally, draft, at);
  state.isStopped = true;
  state.stops.push({ at, cause });
}

function run(state: State, { id, at, intent, hasEnd }: Request): void {
  const amountPico = amountOf(intent);
  if (intent.kind === "action") {
    state.tally = tallyAction(state.tally, { id, keyHash: "", at, amountPico });
    return;
  }
  state.tally = tallyCall(state.tally, intent.models[0] ?? "", at);
  if (!hasEnd) return;
  state.holds.set(id, amountPico);
  state.heldPico += amountPico;
}

/** A call that began before the replay did has no hold here, and is charged as it was. */
function end(state: State, { id, at, costPico }: Extract<Step, { kind: "end" }>): void {
  const holdPico = state.holds.get(id);
  state.heldPico -= holdPico ?? 0n;
  if (costPico === null) return;
  state.spentPico += costPico;
  if (holdPico === null) state.withheldPico += costPico;
  else state.tally = tallyCharge(state.tally, costPico, at);
}
