import { type ErrorType, WaybillError } from "../../core/errors.ts";
import type { Permission } from "../../core/keys/permissions.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { authorize } from "../keys/pass.ts";

const FAULTS: Partial<Record<ErrorType, string>> = {
  invalid_api_key: "is not one of this account's",
  key_disabled: "is disabled",
  key_expired: "has expired",
  agent_killed: "is stopped",
  insufficient_scope: "has a scope or a rulebook that does not allow this",
};

/** Why a key other than the caller's lacks a permission, or null. Its own error would read as the caller's. */
export async function keyFault(ctx: Context, { accountId, keyHash }: KeyHolder, permission: Permission) {
  try {
    await authorize(ctx, { accountId, keyHash }, permission);
    return null;
  } catch (error) {
    const fault = error instanceof WaybillError && FAULTS[error.problem.type];
    if (fault) return fault;
    throw error;
  }
}
