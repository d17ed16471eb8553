import type { Period } from "../account/spend.ts";
import type { Pico } from "../money/pico.ts";

export const SCOPES = ["account", "inference", "read"] as const;
export type Scope = (typeof SCOPES)[number];

/** `send_batches` goes with `call`, but no ADMIT follows it, so it is checked before a body is read. */
export type Permission = "call" | "send_batches" | "read_own" | "read_account" | "manage_keys";

const GRANTS: Record<Scope, Permission[]> = {
  account: ["call", "send_batches", "read_own", "read_account", "manage_keys"],
  inference: ["call", "send_batches", "read_own"],
  read: ["read_own", "read_account"],
};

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
  readonly createdAt: number;
  readonly updatedAt: number | null;
}

export type KeyEdit = Partial<Omit<KeySettings, "hash" | "label" | "createdAt" | "updatedAt">>;

export function allows(scope: Scope, permission: Permission): boolean {
  return GRANTS[scope].includes(permission);
}

export function allowsModel({ allowedModels }: Pick<KeySettings, "allowedModels">, model: string): boolean {
  const matches = (pattern: string) =>
    pattern.endsWith("/*") ? model.startsWith(pattern.slice(0, -1)) : model === pattern;
  return allowedModels === null || allowedModels.some(matches);
}
