import { asActor } from "../account/access.ts";
import type { Book, KeyState } from "../account/book.ts";
import { type Actor, type Decision, decided } from "../account/journal.ts";
import { groupBy } from "../group.ts";
import { reachesTeam } from "../keys/grants.ts";
import { type KeySettings, lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { type Agent, heldBy, isLeashed, stopOf, whyStopped } from "./agent.ts";
import { statusOf } from "./approval.ts";
import { type Rung, requestCap, rollingCaps, rungOf } from "./caps.ts";
import { findRuled } from "./enforce.ts";
import { evaluate } from "./evaluate.ts";
import { NO_RULEBOOK } from "./guard.ts";
import { nextWorkTime } from "./hours.ts";
import type { Intent } from "./intent.ts";
import { asReaderOf, type Errand, isSameLine } from "./reach.ts";
import type { Verdict } from "./reasons.ts";
import type { Rulebook } from "./rulebook.ts";
import { endOf } from "./sessions.ts";
import { CAP_WINDOWS, type CapWindow, NO_SPENDING, newTally, spentInWindow } from "./tally.ts";

/** The first of these that is so. */
export const AGENT_STATES = [
  "stopped",
  "disabled",
  "waiting",
  "off_hours",
  "capped",
  "quiet",
  "working",
  "idle",
] as const;

/** An agent at a glance. Its `stop` is one that still holds, and its `approvers` are as the API names them. */
export interface AgentView extends Agent {
  name: string;
  label: string;
  state: (typeof AGENT_STATES)[number];
  heldPico: Pico;
  /** Empty without a rulebook. The caps are as its rung raises them. */
  windows: { window: CapWindow; spentPico: Pico; capPico: Pico | null }[];
  perRequestPico: Pico | null;
  rung: Rung | null;
  activeAt: number | null;
  /** Null during working hours. */
  nextWorkAt: number | null;
  pendingApprovals: number;
  openSessions: number;
}

/** Looks through the book once, for any number of agents. */
function viewer(book: Book, now: number): (agent: Agent, key: KeyState) => AgentView {
  const keys = [...book.keys.values()].map(({ settings }) => settings);
  const open = groupBy(
    keys.filter((key) => key.parent && endOf(key) > now),
    lineOf,
  );
  const newest = new Map(
    keys.filter((key) => !key.parent && !key.replacedBy).map((key) => [lineOf(key), key.hash]),
  );
  const waiting = [...book.approvals.values()].filter((approval) => statusOf(approval, now) === "pending");
  const pending = groupBy(waiting, ({ line }) => line);

  return (agent, key) => {
    const { name, label } = book.keys.get(agent.keyHash)?.settings ?? key.settings;
    const view = {
      ...agent,
      name,
      label,
      stop: stopOf(agent, now),
      heldPico: heldBy(key),
      // One that has gone can approve nothing, and could not be saved again.
      approvers:
        agent.approvers?.flatMap((id) => (book.members.has(id) ? id : (newest.get(id) ?? []))) ?? null,
      ...standingOf(book, key, now),
      pendingApprovals: pending.get(agent.line)?.length ?? 0,
      openSessions: open.get(agent.line)?.length ?? 0,
    };
    return {
      ...view,
      state: stateOf(view, key.settings, book.tallies.get(agent.line)?.isQuiet ?? false, now),
    };
  };
}

function standingOf(book: Book, key: KeyState, now: number) {
  const ruled = findRuled(book, key);
  if (!ruled) return { windows: [], perRequestPico: null, rung: null, activeAt: null, nextWorkAt: null };
  const {
    rules: { rulebook },
    tally,
  } = ruled;
  const perRequestPico = requestCap(rulebook, tally, now);
  const rolling = rollingCaps(rulebook, tally, now);
  const windows = CAP_WINDOWS.map((window) => ({
    window,
    spentPico: spentInWindow(tally, window, now),
    capPico: rolling.find((cap) => cap.window === window)?.capPico ?? null,
  }));
  const opensAt = rulebook.work_hours ? nextWorkTime(rulebook.work_hours, now) : now;
  const nextWorkAt = opensAt > now ? opensAt : null;
  return {
    windows,
    perRequestPico,
    rung: rungOf(rulebook, tally, now),
    activeAt: tally.activeAt,
    nextWorkAt,
  };
}

function stateOf(
  view: Omit<AgentView, "state">,
  key: KeySettings,
  isQuiet: boolean,
  now: number,
): AgentView["state"] {
  const isSo = {
    stopped: view.stop !== null,
    disabled: key.disabled || (key.expiresAt ?? Infinity) <= now,
    waiting: view.pendingApprovals > 0,
    off_hours: view.nextWorkAt !== null,
    // A hold must fit too, so an agent is stuck a little before its cap.
    capped: view.windows.some(
      ({ spentPico, capPico }) => capPico !== null && spentPico * 100n >= capPico * 95n,
    ),
    quiet: isQuiet,
    working: view.heldPico > 0n,
    idle: true,
  };
  return AGENT_STATES.find((state) => isSo[state]) ?? "idle";
}

/** The keys that have a rulebook or are stopped, oldest first. */
export function listAgents(book: Book, actor: Actor, now: number): Decision<AgentView[]> {
  return asActor(book, actor, "read_team", now, (reader) => {
    const view = viewer(book, now);
    const seen = [...book.agents.values()]
      .filter((agent) => isLeashed(agent, now) && (!reader || reachesTeam(reader, agent.teamId)))
      .flatMap((agent) => {
        const key = book.keys.get(agent.keyHash);
        return key ? { agent, key } : [];
      })
      .sort((a, b) => a.key.settings.createdAt - b.key.settings.createdAt);
    return decided(seen.map(({ agent, key }) => view(agent, key)));
  });
}

export function readAgent(book: Book, errand: Errand, now: number): Decision<AgentView> {
  return asReaderOf(book, errand, now, (agent, key, reader) => {
    const view = viewer(book, now)(agent, key);
    const isItself = reader && isSameLine(reader, key.settings);
    // The owner's words are not for the agent.
    return decided(isItself && view.stop ? { ...view, stop: { ...view.stop, reason: null } } : view);
  });
}

/** What would be said to an intent now, under the agent's rulebook or a draft. Nothing is counted or recorded. */
export function dryRun(book: Book, errand: Errand, intent: Intent, draft: Rulebook | null, now: number) {
  return asReaderOf<Verdict>(book, errand, now, (agent, key) => {
    const rulebook = draft ?? agent.rules?.rulebook;
    const situation = findRuled(book, key) ?? { tally: newTally(NO_SPENDING, now), heldPico: heldBy(key) };
    const verdict = evaluate(rulebook ?? {}, situation, intent, now);
    const stop = stopOf(agent, now);
    const first = stop ? whyStopped(stop) : !rulebook && intent.kind === "action" && NO_RULEBOOK;
    if (!first) return decided(verdict);
    return decided({
      decision: "deny",
      reasons: [first, ...(verdict.decision === "deny" ? verdict.reasons : [])],
    });
  });
}
