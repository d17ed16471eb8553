import type { Agent, Playbook } from "../agents/agent.ts";
import type { Approval } from "../agents/approval.ts";
import type { Tally } from "../agents/tally.ts";
import type { KeySettings } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import type { Invite, Member, Team } from "../teams/team.ts";
import type { Tick } from "./rates.ts";
import type { Spend } from "./spend.ts";

/**
 * Everything that decides whether an account may make a call. Only `apply` changes it. The values
 * in its maps are replaced and never edited, which is how storage finds the ones to write.
 */
export interface Book extends Totals {
  readonly accountId: string;
  keys: Map<string, KeyState>;
  holds: Map<string, Hold>;
  /** Operator credits and adjustments, by reference. */
  movements: Map<string, Movement>;
  teams: Map<string, TeamState>;
  members: Map<string, Member>;
  invites: Map<string, Invite>;
  projects: Map<string, ProjectState>;
  /** These two are by line. */
  agents: Map<string, Agent>;
  tallies: Map<string, Tally>;
  approvals: Map<string, Approval>;
  playbooks: Map<string, Playbook>;
}

export interface Totals {
  /** The number of the last journal entry applied. */
  seq: number;
  /** The time of that entry. Rules never see an earlier time, so a clock jump cannot reopen a budget. */
  clock: number;
  balancePico: Pico;
  heldPico: Pico;
  spentPico: Pico;
  /** The newest version of the account's settings that is known to be in Postgres. */
  settingsVersion: number;
  /** The last run of those versions that changed only alerts. Absent for none, and in a rebuilt book. */
  alertVersions?: AlertVersions;
}

export interface AlertVersions {
  readonly after: number;
  readonly through: number;
}

/** What has been held and spent under one budget. */
export interface Meter {
  readonly heldPico: Pico;
  readonly spend: Spend;
}

export interface TeamState extends Meter {
  readonly settings: Team;
}

/** Only its month's spending is kept whole. */
export interface ProjectState extends Meter {
  readonly name: string;
  readonly budgetPico: Pico | null;
}

export interface KeyState extends Meter {
  readonly settings: KeySettings;
  /** The list price of its calls on the account's own provider keys. Absent until there is one. */
  readonly byokSpend?: Spend;
  /** The sum of its holds' `byokPico`. */
  readonly byokHeldPico?: Pico;
  /** The last minute's use. Empty unless the key has a rate limit. */
  readonly recent: readonly Tick[];
  /** The occasion on which a top-up was last skipped, so that each is reported once. */
  readonly lastSkip?: string;
}

/** What a hold or a charge counts against, besides the balance. Each but the key is absent for none. */
export interface Purses {
  readonly keyHash: string;
  /** The key whose budget this one draws on: the newest of its line. */
  readonly successor?: string;
  readonly teamId?: string;
  readonly project?: string;
}

export function pursesOf({ settings }: KeyState, project = settings.project): Purses {
  const { hash: keyHash, replacedBy: successor, teamId } = settings;
  return { keyHash, ...(successor && { successor }), ...(teamId && { teamId }), ...(project && { project }) };
}

/** The session that is paying, with its own budget and spending. */
export function sessionOf(book: Book, { keyHash, successor }: Purses): KeyState | undefined {
  const key = successor === undefined ? undefined : book.keys.get(keyHash);
  return key?.settings.parent ? key : undefined;
}

export interface Hold extends Purses {
  /** The id of the call. */
  readonly id: string;
  readonly amountPico: Pico;
  /** As in `Stake`. Absent for none. */
  readonly byokPico?: Pico;
  /** The most that a rulebook or an approval lets the call come to. Absent for no such bound. */
  readonly ceilingPico?: Pico;
  /** Set once SETTLE has said how much can be charged. */
  readonly isTrimmed?: true;
  /** Set if its agent was deleted while stopped, which leaves nothing else to say that it must end. */
  readonly isHalted?: true;
  /** What the call was expected to use, for the tokens-per-minute limit. */
  readonly tokens: number;
  /**
   * Tells it from another of the same id, which a slow copy of its ADMIT can open after it has ended.
   * Absent in a pool, and for one that an earlier release opened.
   */
  readonly opening?: number;
  readonly openedAt: number;
  readonly expiresAt: number;
  /** An expired hold reserves nothing. It is kept for a while, so that a late settle finds its key. */
  readonly expired: boolean;
}

export interface Movement {
  readonly kind: "credit" | "adjustment";
  readonly reference: string;
  readonly amountPico: Pico;
}

export function emptyBook(accountId: string): Book {
  const totals = { seq: 0, clock: 0, balancePico: 0n, heldPico: 0n, spentPico: 0n, settingsVersion: 0 };
  const people = { teams: new Map(), members: new Map(), invites: new Map() };
  return {
    ...totals,
    ...people,
    ...{ agents: new Map(), tallies: new Map(), approvals: new Map(), playbooks: new Map() },
    accountId,
    keys: new Map(),
    holds: new Map(),
    movements: new Map(),
    projects: new Map(),
  };
}

export function totalsOf(book: Book): Totals {
  const { seq, clock, balancePico, heldPico, spentPico, settingsVersion, alertVersions } = book;
  return { seq, clock, balancePico, heldPico, spentPico, settingsVersion, alertVersions };
}
