import type { Period } from "../account/spend.ts";
import { type MemberRole, SCOPE_OF } from "../keys/permissions.ts";
import { DEFAULT_SETTINGS, type KeySettings } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { DAY_MS, HOUR_MS } from "../time.ts";

export const MAX_TEAMS = 200;
/** Over all of an account's teams. */
export const MAX_MEMBERS = 2000;
export const MAX_OPEN_INVITES = 500;
export const MAX_INVITE_MS = 30 * DAY_MS;
export const SIGN_IN_MS = 12 * HOUR_MS;
/** One more signs the oldest out. */
export const MAX_SIGN_INS_A_MEMBER = 10;

export interface Team {
  readonly id: string;
  readonly name: string;
  /** The most that its keys may be charged, together. */
  readonly budgetPico: Pico | null;
  readonly budgetReset: Period | null;
  readonly createdAt: number;
}

export type TeamEdit = Partial<Omit<Team, "id" | "createdAt">>;

/** A person, known by a passkey. */
export interface Member {
  readonly id: string;
  readonly teamId: string;
  readonly name: string;
  readonly role: MemberRole;
  readonly credentialId: string;
  /** COSE, in base64url. */
  readonly publicKey: string;
  readonly signCount: number;
  readonly createdAt: number;
  readonly signedInAt: number;
}

export type Passkey = Pick<Member, "credentialId" | "publicKey" | "signCount">;

export interface Invite {
  /** The member who joins by it takes this id. */
  readonly id: string;
  readonly teamId: string;
  readonly name: string;
  readonly role: MemberRole;
  /** The SHA-256 of its code. */
  readonly codeHash: string;
  /** A member's id, or the hash of a key that is no member's. */
  readonly invitedBy: string;
  readonly createdAt: number;
  readonly expiresAt: number;
}

/** The settings of a member's sign-in, but for its key and its end. */
export function standingOf({ id, teamId, role, name, createdAt }: Member): KeySettings {
  const unkeyed = { hash: id, label: "", browser: "none" };
  return {
    ...DEFAULT_SETTINGS,
    ...unkeyed,
    memberId: id,
    teamId,
    role,
    name,
    scope: SCOPE_OF[role],
    createdAt,
  };
}
