import type { Book } from "../account/book.ts";
import { type Actor, type Decision, decided, refused } from "../account/journal.ts";
import { checkGrant, deletionsOf, keysWhere } from "../account/keys.ts";
import { DEFAULT_SETTINGS } from "../keys/settings.ts";
import { disableMade } from "../teams/members.ts";
import { type Browser, endSurplus, type SignIn } from "../teams/sign-ins.ts";
import { SIGN_IN_MS } from "../teams/team.ts";
import { type Errand, inTeam } from "../teams/teams.ts";

// A wallet's sign-in is a browser's key with no member, and with the wallet's address for a name.

interface Signer {
  wallet: string;
  /** The team that it is bound to. Null for the wallet whose account this is. */
  teamId: string | null;
}

function signInsOf(book: Book, wallet: string): SignIn[] {
  return keysWhere(
    book,
    ({ browser, memberId, name }) => browser !== null && memberId === null && name === wallet,
  );
}

export function signInWallet(
  book: Book,
  { wallet, teamId }: Signer,
  browser: Browser,
  now: number,
): Decision<SignIn> {
  const done = book.keys.get(browser.hash);
  if (done) return decided(done.settings);
  if (teamId !== null && !book.teams.has(teamId))
    return refused(
      "not_found",
      "The team that this wallet was bound to has been deleted. Its account can unlink the wallet.",
    );
  const key: SignIn = {
    ...DEFAULT_SETTINGS,
    ...browser,
    ...{ name: wallet, scope: "account", teamId, role: teamId === null ? null : "owner" },
    createdAt: now,
    expiresAt: now + SIGN_IN_MS,
  };
  return decided(key, ...endSurplus(signInsOf(book, wallet)), { type: "key_saved", key, actor: wallet });
}

/** It leaves its team as a member does. */
export function signOutWallet(
  book: Book,
  { wallet, teamId }: Signer,
  actor: Actor,
  now: number,
): Decision<null> {
  const disabled = disableMade(book, wallet, (key) => key.teamId === teamId, actor, now);
  return decided(null, ...deletionsOf(signInsOf(book, wallet), actor), ...disabled);
}

/** A team's wallet signs in as its owner, so to bind or unbind one takes all that making an owner does. */
export function checkOwnsTeam(book: Book, errand: Errand, now: number): Decision<null> {
  return inTeam(book, errand, "manage_team", now, (_team, manager) => {
    const owner = { ...DEFAULT_SETTINGS, teamId: errand.teamId, role: "owner" } as const;
    return checkGrant(manager, owner) ?? decided(null);
  });
}
