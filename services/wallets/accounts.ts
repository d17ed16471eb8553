import type { Hex } from "../../core/chain/values.ts";
import { ACCOUNT_ID_BYTES, ACCOUNT_ID_PREFIX } from "../../core/keys/format.ts";
import { findWallet, insertWalletAccount, type WalletRow } from "../../db/queries/wallets.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";

/** It names an object, so it must not show whose it is. */
export async function accountIdFor(
  ctx: Context,
  purpose: "wallet" | "gas float",
  wallet: Hex,
): Promise<string> {
  return (
    ACCOUNT_ID_PREFIX +
    (await keyring.get(ctx)).digest("account", purpose, wallet).slice(0, 2 * ACCOUNT_ID_BYTES)
  );
}

/** Where a wallet's money goes. One that is new to us gets an account of its own. */
export async function homeOf(ctx: Context, wallet: Hex): Promise<WalletRow> {
  const known = await findWallet(ctx.db, wallet);
  if (known) return known;
  const accountId = await accountIdFor(ctx, "wallet", wallet);
  const row = { wallet, accountId, role: "owner", teamId: null, createdAt: Date.now() } as const;
  const home = (await insertWalletAccount(ctx.db, row)) ? row : await findWallet(ctx.db, wallet);
  if (!home) throw new RangeError("a wallet was linked and unlinked at once");
  return home;
}
