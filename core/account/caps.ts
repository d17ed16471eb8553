import type { Problem } from "../errors.ts";
import { formatUsd, maxPico, type Pico } from "../money/pico.ts";
import { NEEDED_HEADER } from "../tokens/headers.ts";
import { findKey } from "./access.ts";
import {
  type Book,
  type KeyState,
  type Meter,
  type ProjectState,
  type Purses,
  pursesOf,
  sessionOf,
  type TeamState,
} from "./book.ts";
import { type Decision, decided } from "./journal.ts";
import { NO_SPEND, type Period, spentIn } from "./spend.ts";

/** The most that a call can cost. */
export interface Stake {
  /** What it can be charged. */
  amountPico: Pico;
  /** How far above that it can go, once what a provider bills to the account's own key is counted. */
  byokPico: Pico;
}

export const NO_STAKE: Stake = { amountPico: 0n, byokPico: 0n };

/** One bound on spending, with what is left of it after open holds. */
export interface Cap {
  name:
    | "balance"
    | "key_limit"
    | "session_budget"
    | "team_budget"
    | "project_budget"
    | "cost_ceiling"
    | "tokens";
  /** The cap in words, for an error message. */
  description: string;
  roomPico: Pico;
  /** Whether what providers bill to the account's own keys comes out of it too. */
  countsByok: boolean;
}

function leftOf(limitPico: Pico, reset: Period | null, { spend, heldPico }: Meter, now: number): Pico {
  return limitPico - spentIn(spend, reset, now) - heldPico;
}

/** Below zero if the limit has been lowered under what was spent. */
export function keyLeft(key: KeyState, now: number): Pico | null {
  const { limitPico, limitReset, includeByokInLimit } = key.settings;
  if (limitPico === null) return null;
  const { byokSpend = NO_SPEND, byokHeldPico = 0n } = key;
  const byokPico = includeByokInLimit ? spentIn(byokSpend, limitReset, now) + byokHeldPico : 0n;
  return leftOf(limitPico, limitReset, key, now) - byokPico;
}

export function keyRoom(key: KeyState, now: number): Pico | null {
  const leftPico = keyLeft(key, now);
  return leftPico === null ? null : maxPico(leftPico, 0n);
}

export function teamRoom(team: TeamState, now: number): Pico | null {
  const { budgetPico, budgetReset } = team.settings;
  return budgetPico === null ? null : maxPico(leftOf(budgetPico, budgetReset, team, now), 0n);
}

export function projectRoom(project: ProjectState, now: number): Pico | null {
  return project.budgetPico === null
    ? null
    : maxPico(leftOf(project.budgetPico, "monthly", project, now), 0n);
}

function keyCap(key: KeyState, now: number): Cap[] {
  const roomPico = keyRoom(key, now);
  if (roomPico === null) return [];
  const { limitPico, limitReset, includeByokInLimit: countsByok } = key.settings;
  const description = `the key's ${limitReset ?? "total"} limit of $${formatUsd(limitPico ?? 0n)}`;
  return [{ name: "key_limit", description, roomPico, countsByok }];
}

function sessionCap(session: KeyState, now: number): Cap[] {
  const roomPico = keyRoom(session, now);
  if (roomPico === null) return [];
  const description = `the session's budget of $${formatUsd(session.settings.limitPico ?? 0n)}`;
  return [{ name: "session_budget", description, roomPico, countsByok: false }];
}

function teamCap(team: TeamState, now: number): Cap[] {
  const roomPico = teamRoom(team, now);
  if (roomPico === null) return [];
  const { budgetPico, budgetReset } = team.settings;
  const description = `the team's ${budgetReset ?? "total"} budget of $${formatUsd(budgetPico ?? 0n)}`;
  return [{ name: "team_budget", description, roomPico, countsByok: false }];
}

function projectCap(project: ProjectState, now: number): Cap[] {
  const roomPico = projectRoom(project, now);
  if (roomPico === null) return [];
  const description = `the monthly budget of $${formatUsd(project.budgetPico ?? 0n)} of the project ${project.name}`;
  return [{ name: "project_budget", description, roomPico, countsByok: false }];
}

/** Every cap that a key spends under. */
export function capsOf(book: Book, key: KeyState, purses: Purses, now: number): Cap[] {
  const [team, project] = [book.teams.get(purses.teamId ?? ""), book.projects.get(purses.project ?? "")];
  const roomPico = book.balancePico - book.heldPico;
  const session = sessionOf(book, purses);
  return [
    ...(session ? sessionCap(session, now) : []),
    ...keyCap(key, now),
    ...(project ? projectCap(project, now) : []),
    ...(team ? teamCap(team, now) : []),
    { name: "balance", description: "the account's balance", roomPico, countsByok: false },
  ];
}

/** A key's caps as they would be, were no call in progress. */
export function capsAtRest(
  book: Book,
  keyHash: string,
  project: string | null,
  now: number,
): Decision<Cap[]> {
  const key = findKey(book, keyHash);
  if (!key) return decided([]);
  const purses = pursesOf(key, project ?? undefined);
  const atRest = <Held extends Meter>(meters: Map<string, Held>, id = "") => {
    const meter = meters.get(id);
    return new Map(meter && [[id, { ...meter, heldPico: 0n }]]);
  };
  const [teams, projects] = [atRest(book.teams, purses.teamId), atRest(book.projects, purses.project)];
  const keys = atRest(book.keys, keyHash);
  const idle = { ...key, heldPico: 0n, byokHeldPico: 0n };
  return decided(capsOf({ ...book, heldPico: 0n, keys, teams, projects }, idle, purses, now));
}

export function demandOn(cap: Cap, { amountPico, byokPico }: Stake): Pico {
  return cap.countsByok ? amountPico + byokPico : amountPico;
}

/** The cap that a stake would leave with least, and how much. Below zero, the stake does not fit. */
export function tightestCap(caps: Cap[], stake: Stake): { cap: Cap; leftPico: Pico } {
  return caps
    .map((cap) => ({ cap, leftPico: cap.roomPico - demandOn(cap, stake) }))
    .reduce((tightest, next) => (next.leftPico < tightest.leftPico ? next : tightest));
}

export const REFUSALS = {
  balance: { type: "insufficient_credit", raise: "add credit" },
  key_limit: { type: "key_limit_exceeded", raise: "raise the key's limit" },
  session_budget: { type: "session_budget_exceeded", raise: "open a session with a larger budget" },
  team_budget: { type: "team_budget_exceeded", raise: "have the team's budget raised" },
  project_budget: { type: "project_budget_exceeded", raise: "raise the project's budget" },
  cost_ceiling: { type: "cost_ceiling_exceeded", raise: "raise the ceiling" },
  tokens: { type: "insufficient_tokens", raise: "send tokens that are worth more" },
} as const;

/** `fittingOutput` is the largest `max_tokens` with which the same call would be admitted, or 0. */
export function overCap(cap: Cap, stake: Stake, fittingOutput: number): Problem {
  const holdPico = demandOn(cap, stake);
  const { type, raise } = REFUSALS[cap.name];
  const room = `$${formatUsd(cap.roomPico)}`;
  const isTokens = cap.name === "tokens";
  // These are for one call, so no other takes from them.
  const state =
    isTokens || cap.name === "cost_ceiling" ? `is ${room}` : `has ${room} left after the calls in progress`;
  const cause = `This call could cost up to $${formatUsd(holdPico)}, and ${cap.description} ${state}.`;
  const remedy =
    fittingOutput > 0
      ? `Set max_tokens to ${fittingOutput} or less, or ${raise}.`
      : `No max_tokens would fit: ${raise}.`;
  return {
    type,
    message: `${cause} ${remedy}`,
    metadata: {
      cap: cap.name,
      required_usd: formatUsd(holdPico),
      available_usd: formatUsd(cap.roomPico),
      max_tokens: fittingOutput > 0 ? fittingOutput : null,
      ...(isTokens && { required_pico: String(holdPico) }),
    },
    // Not every dialect's error has a place for metadata.
    ...(isTokens && { headers: { [NEEDED_HEADER]: String(holdPico) } }),
  };
}
