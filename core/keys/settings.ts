import type { Period } from "../account/spend.ts";
import type { Pico } from "../money/pico.ts";
import type { Role, Scope } from "./permissions.ts";

/** When less than `belowPico` of a key's limit is left, it is raised by `addPico`. */
export interface TopUpRule {
  readonly belowPico: Pico;
  readonly addPico: Pico;
  readonly weeklyMaxPico: Pico;
}

export interface KeySettings {
  /** The SHA-256 of the key, which is all that we keep of it. */
  readonly hash: string;
  /** The key's prefix and last four characters, by which its owner can recognise it. */
  readonly label: string;
  readonly name: string;
  readonly scope: Scope;
  readonly limitPico: Pico | null;
  readonly limitReset: Period | null;
  /** Whether what providers bill to the account's own keys counts toward the limit. */
  readonly includeByokInLimit: boolean;
  readonly rpm: number | null;
  readonly tpm: number | null;
  /** Model ids, or `author/*`. Null allows every model. */
  readonly allowedModels: string[] | null;
  readonly expiresAt: number | null;
  readonly disabled: boolean;
  /** The owner's own ids for who made the key and who uses it. Nothing is decided by them. */
  readonly creatorUserId: string | null;
  readonly externalUser: string | null;
  /** A key stays in the team that it was made in. It has a role only if it has a team. */
  readonly teamId: string | null;
  readonly role: Role | null;
  /** The member who signed in with it, or who made it, directly or through other keys. See `makerOf`. */
  readonly memberId: string | null;
  /** For a sign-in, the kind of browser. */
  readonly browser: string | null;
  /** The project of a call that names none. */
  readonly project: string | null;
  /** Addresses and CIDR ranges. Null allows any. */
  readonly allowedIps: string[] | null;
  readonly topUp: TopUpRule | null;
  /** What was added in the week of `toppedUpAt`. */
  readonly toppedUpPico: Pico;
  readonly toppedUpAt: number | null;
  /** For a key that replaced another, or a session, the hash of the first in the line. */
  readonly line: string | null;
  /** The newest key of its line, if it has been replaced. */
  readonly replacedBy: string | null;
  /** For a session, the key that opened it. */
  readonly parent: string | null;
  /** A session's labels. They are JSON text, since their names are its opener's and could pass for amounts. */
  readonly metadata: string | null;
  readonly createdAt: number;
  readonly updatedAt: number | null;
}

export type KeyEdit = Partial<
  Pick<
    KeySettings,
    | "name"
    | "scope"
    | "role"
    | "limitPico"
    | "limitReset"
    | "includeByokInLimit"
    | "rpm"
    | "tpm"
    | "allowedModels"
    | "allowedIps"
    | "expiresAt"
    | "disabled"
    | "creatorUserId"
    | "externalUser"
    | "project"
    | "topUp"
  >
>;

/** What is kept of a new secret. */
export type Minted = Pick<KeySettings, "hash" | "label">;

export type KeyOrder = KeyEdit & { name: string; teamId?: string | null };
export type NewKey = KeyOrder & Minted;

export const DEFAULT_SETTINGS: Omit<KeySettings, "hash" | "label" | "name" | "createdAt"> = {
  scope: "inference",
  limitPico: null,
  limitReset: null,
  includeByokInLimit: false,
  rpm: null,
  tpm: null,
  allowedModels: null,
  expiresAt: null,
  disabled: false,
  creatorUserId: null,
  externalUser: null,
  teamId: null,
  role: null,
  memberId: null,
  browser: null,
  project: null,
  allowedIps: null,
  topUp: null,
  toppedUpPico: 0n,
  toppedUpAt: null,
  line: null,
  replacedBy: null,
  parent: null,
  metadata: null,
  updatedAt: null,
};

/** Names a key through all its rotations. What Postgres holds for a key is filed under this. */
export function lineOf({ line, hash }: Pick<KeySettings, "line" | "hash">): string {
  return line ?? hash;
}

/** The member whose sign-in this is. Any other key is nobody's, though its `memberId` may name its maker. */
export function signedInAs(key: KeySettings | null | undefined): string | null {
  return key?.browser ? key.memberId : null;
}

/** Whom a record names for a sign-in: its member or, for a wallet's, the address. Only a member can be acted as. */
export function personOf(key: KeySettings | null | undefined): string | null {
  return key?.browser ? (key.memberId ?? key.name) : null;
}

/** Whose leaving disables the keys that this one makes: a member's, or that of a team's wallet, by its address. */
export function makerOf(key: KeySettings): string | null {
  return key.teamId === null ? null : (personOf(key) ?? key.memberId);
}

export function allowsModel({ allowedModels }: Pick<KeySettings, "allowedModels">, model: string): boolean {
  const matches = (pattern: string) =>
    pattern.endsWith("/*") ? model.startsWith(pattern.slice(0, -1)) : model === pattern;
  return allowedModels === null || allowedModels.some(matches);
}
