export const SCOPES = ["account", "inference", "read"] as const;
export type Scope = (typeof SCOPES)[number];

/** Those that a person can have. */
export const MEMBER_ROLES = ["owner", "admin", "dev", "viewer"] as const;
export type MemberRole = (typeof MEMBER_ROLES)[number];

export const ROLES = [...MEMBER_ROLES, "agent"] as const;
export type Role = (typeof ROLES)[number];

/**
 * `send_batches` goes with `call`, but no ADMIT follows it, so it is checked before a body is read.
 * `act` is asking the guard and telling it what happened, which a stopped agent may still do.
 * `read_team`, `manage_keys` and `manage_team` reach a key's own team, or every team for a key that is in none.
 */
export type Permission =
  | "call"
  | "send_batches"
  | "act"
  | "read_own"
  | "read_team"
  | "read_account"
  | "manage_keys"
  | "manage_team"
  | "manage_account";

const CALLING: Permission[] = ["call", "send_batches", "act", "read_own"];
const RUNNING_A_TEAM: Permission[] = [...CALLING, "read_team", "manage_keys", "manage_team"];

const BY_SCOPE: Record<Scope, Permission[]> = {
  account: [...RUNNING_A_TEAM, "read_account", "manage_account"],
  inference: CALLING,
  read: ["read_own", "read_team", "read_account"],
};

const BY_ROLE: Record<Role, Permission[]> = {
  owner: RUNNING_A_TEAM,
  admin: RUNNING_A_TEAM,
  dev: [...CALLING, "read_team", "manage_keys"],
  viewer: ["read_own", "read_team"],
  agent: CALLING,
};

/** The narrowest scope that takes nothing from a role. */
export const SCOPE_OF: Record<Role, Scope> = {
  owner: "account",
  admin: "account",
  dev: "account",
  viewer: "read",
  agent: "inference",
};

const RANK: Record<Role, number> = { owner: 3, admin: 2, dev: 1, viewer: 0, agent: 0 };

export function outranks(role: Role, other: Role): boolean {
  return RANK[role] > RANK[other];
}

interface Standing {
  scope: Scope;
  role: Role | null;
  /** Set on the key of a signed-in browser. */
  browser: string | null;
}

/** A team's key may do what both its scope and its role allow. */
export function allows({ scope, role, browser }: Standing, permission: Permission): boolean {
  // A dev's key is in someone's code, and could otherwise make itself a twin without its guardrails.
  if (role === "dev" && browser === null && permission === "manage_keys") return false;
  return BY_SCOPE[scope].includes(permission) && (role === null || BY_ROLE[role].includes(permission));
}
