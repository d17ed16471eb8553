import type { Hex } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { allows } from "../../core/keys/permissions.ts";
import { type KeySettings, personOf } from "../../core/keys/settings.ts";
import { deleteLink, findWallet, insertLink, listWallets, type WalletRow } from "../../db/queries/wallets.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { linkStatement, type Proof, provenWallet } from "./proofs.ts";

const MAX_LINKED_WALLETS = 50;

interface Linker {
  accountId: string;
  key: KeySettings;
}

/** A team's wallet is for the team's owners to choose, and any other for the account. */
export async function checkMayLink(
  ctx: Context,
  { accountId, key }: Linker,
  teamId: string | null,
): Promise<void> {
  if (teamId !== null) await decideAt(ctx, accountId, "checkOwnsTeam", { teamId, actor: key.hash });
  else if (!allows(key, "manage_account"))
    fail(
      "insufficient_scope",
      "A team's key can link a wallet only to its team. Give team_id, or use the account's key.",
    );
}

function eventOf(
  action: "wallet.linked" | "wallet.unlinked",
  { wallet, teamId }: WalletRow,
  key: KeySettings,
) {
  const actor = personOf(key) ?? key.hash;
  return { at: Date.now(), actor, action, subject: wallet, details: { team_id: teamId }, teamId };
}

export async function linkWallet(
  ctx: Context,
  linker: Linker,
  { origin, teamId, ...proof }: Proof & { origin: string; teamId: string | null },
): Promise<WalletRow> {
  const { accountId, key } = linker;
  await checkMayLink(ctx, linker, teamId);
  const linked = await listWallets(ctx.db, accountId);
  if (teamId === null && linked.filter(({ role }) => role === "linked").length >= MAX_LINKED_WALLETS)
    fail("conflict", `An account can have ${MAX_LINKED_WALLETS} linked wallets. Unlink one first.`);
  if (teamId !== null && linked.some((other) => other.teamId === teamId))
    fail("conflict", "The team has a wallet. Unlink that first.");
  const wallet = await provenWallet(ctx, proof, { origin, statement: linkStatement(accountId, teamId) });
  const row = { wallet, accountId, role: teamId ? "team" : "linked", teamId, createdAt: Date.now() } as const;
  if (!(await insertLink(ctx.db, row, eventOf("wallet.linked", row, key)))) {
    const message =
      "This wallet is linked already, or has an account of its own, which it got when it first paid or signed in. Unlink it, or use another wallet.";
    fail("conflict", message);
  }
  deliverSoon(ctx, accountId);
  return row;
}

/** What it has paid stays where it was credited. */
export async function unlinkWallet(ctx: Context, linker: Linker, wallet: Hex): Promise<void> {
  const { accountId, key } = linker;
  const row = await findWallet(ctx.db, wallet);
  if (row?.accountId !== accountId || (key.teamId !== null && row.teamId !== key.teamId))
    fail("not_found", "This key can see no such wallet. GET /api/v1/wallets lists them.");
  if (row.role === "owner") fail("conflict", "This is the wallet's own account, so it cannot be unlinked.");
  // The account's own key can unlink the wallet of a team that is gone.
  await checkMayLink(ctx, linker, key.teamId);
  const event = eventOf("wallet.unlinked", row, key);
  const signOut = () =>
    decideAt(ctx, accountId, "signOutWallet", { wallet, teamId: row.teamId }, event.actor);
  // Before, so that a crash leaves no browser signed in by a wallet that is gone; and after, for one that came between.
  await signOut();
  await deleteLink(ctx.db, row, event);
  await signOut();
  deliverSoon(ctx, accountId);
}
