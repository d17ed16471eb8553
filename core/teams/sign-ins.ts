import { asActor, beyondGrant } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import { type Actor, type Change, type Decision, decided, refused } from "../account/journal.ts";
import { keysWhere } from "../account/keys.ts";
import { reachesTeam, whyNotOver } from "../keys/grants.ts";
import { allows } from "../keys/permissions.ts";
import type { KeySettings, Minted } from "../keys/settings.ts";
import { MAX_SIGN_INS_A_MEMBER, type Member, type Passkey, SIGN_IN_MS, standingOf } from "./team.ts";

/** A signed-in browser holds a short-lived API key, with its member's role. */
export type SignIn = KeySettings;

export interface Browser extends Minted {
  /** From `browserOf`. */
  browser: string;
}

export const UNKNOWN_PASSKEY = "This passkey is not a member's. Choose another, or ask for a new invite.";

export function findPasskey(book: Book, memberId: string, _now: number): Decision<Passkey> {
  const member = book.members.get(memberId);
  return member ? decided(member) : refused("invalid_passkey", UNKNOWN_PASSKEY);
}

/** For a member whose passkey has just signed, with this count. */
export function signIn(
  book: Book,
  memberId: string,
  signCount: number,
  browser: Browser,
  now: number,
): Decision<SignIn> {
  const done = book.keys.get(browser.hash);
  if (done) return decided(done.settings);
  const was = book.members.get(memberId);
  if (!was) return refused("invalid_passkey", UNKNOWN_PASSKEY);
  // A passkey that is synced between devices always counts zero (WebAuthn, section 6.1.1).
  if (was.signCount > 0 && signCount <= was.signCount)
    return refused(
      "invalid_passkey",
      "This passkey's counter went back, so it may have been copied. Tell the team's admin.",
    );
  const member = { ...was, signCount, signedInAt: now };
  const { key, changes } = openSignIn(book, member, browser, now);
  return decided(key, { type: "member_seen", member }, ...changes);
}

export function openSignIn(book: Book, member: Member, browser: Browser, now: number) {
  const memberId = member.id;
  const key: SignIn = { ...standingOf(member), ...browser, createdAt: now, expiresAt: now + SIGN_IN_MS };
  const earlier = liveSignIns(book, now).filter((other) => other.memberId === memberId);
  const changes: Change[] = [...endSurplus(earlier), { type: "key_saved", key, actor: memberId }];
  return { key, changes };
}

/** Ends the oldest of one person's sign-ins, to leave room for another. */
export function endSurplus(signIns: SignIn[]): Change[] {
  const surplus = signIns.toSorted((a, b) => b.createdAt - a.createdAt).slice(MAX_SIGN_INS_A_MEMBER - 1);
  return surplus.map((key) => ({ type: "sign_in_ended", key }));
}

/** Newest first. */
function liveSignIns(book: Book, now: number): SignIn[] {
  const live = keysWhere(book, ({ browser, expiresAt }) => browser !== null && (expiresAt ?? 0) > now);
  return live.sort((a, b) => b.createdAt - a.createdAt);
}

/** A member's key that is not a sign-in may be in an app, so it does not stand for the member. */
function isOwn(reader: KeySettings, { memberId, name }: SignIn): boolean {
  return reader.browser !== null && (reader.memberId ?? reader.name) === (memberId ?? name);
}

function sees(reader: KeySettings | null, signIn: SignIn): boolean {
  if (!reader || isOwn(reader, signIn)) return true;
  return (
    (allows(reader, "manage_team") || allows(reader, "read_account")) && reachesTeam(reader, signIn.teamId)
  );
}

export function listSignIns(book: Book, actor: Actor, now: number): Decision<SignIn[]> {
  return asActor(book, actor, "read_team", now, (reader) =>
    decided(liveSignIns(book, now).filter((signIn) => sees(reader, signIn))),
  );
}

export function signOut(book: Book, hash: string, actor: Actor, now: number): Decision<null> {
  return asActor(book, actor, "read_team", now, (manager) => {
    const key = liveSignIns(book, now).find((signIn) => signIn.hash === hash);
    if (!key || !sees(manager, key))
      return refused("not_found", "This key can see no signed-in browser with that id.");
    const change: Change = { type: "key_deleted", key, actor };
    if (!manager || isOwn(manager, key)) return decided(null, change);
    if (!allows(manager, "manage_team"))
      return refused(
        "insufficient_scope",
        'A key of scope "read" cannot sign anyone out. Use a key of scope "account".',
      );
    const reason = whyNotOver(manager, key.role);
    // A role that allows it is not enough, since an agent can manage nothing.
    return asActor(book, actor, "manage_team", now, () =>
      reason ? beyondGrant(reason) : decided(null, change),
    );
  });
}
