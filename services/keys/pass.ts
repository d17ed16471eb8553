import type { Pass } from "../../core/account/access.ts";
import type { KeyState } from "../../core/account/book.ts";
import { WaybillError } from "../../core/errors.ts";
import type { Permission } from "../../core/keys/permissions.ts";
import { rangeHolding } from "../../core/net/ranges.ts";
import { askAccount } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "./api-keys.ts";

// An address never leaves the Worker. It is tried here against the list that the account last gave, and
// the account checks that the entry which held it is still on that list.

const MAX_REMEMBERED = 10_000;

const allowedIpsByKey = new Map<string, string[]>();

/** Puts a question that needs a key's pass, and once more if this isolate's copy of its `allowedIps` was old. */
export async function withPass<Value>(
  { keyHash, address }: KeyHolder,
  ask: (pass: Pass) => Promise<Value>,
): Promise<Value> {
  if (!address) return ask({ keyHash });
  const known = allowedIpsByKey.get(keyHash);
  try {
    return await ask({ keyHash, range: known ? rangeHolding(address(), known) : null });
  } catch (error) {
    const current = error instanceof WaybillError && error.problem.allowedIps;
    if (!current) throw error;
    if (allowedIpsByKey.size >= MAX_REMEMBERED) allowedIpsByKey.clear();
    allowedIpsByKey.set(keyHash, current);
    const range = rangeHolding(address(), current);
    if (range === null) throw error;
    return ask({ keyHash, range });
  }
}

export function authorize(ctx: Context, holder: KeyHolder, permission: Permission): Promise<KeyState> {
  return withPass(holder, (pass) =>
    askAccount(ctx, holder.accountId, (account) => account.authorize(pass, permission)),
  );
}
