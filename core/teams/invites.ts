import { beyondGrant, checkAccess } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import { type Change, type Decision, decided, OPERATOR, refused } from "../account/journal.ts";
import { keysWhere } from "../account/keys.ts";
import { whyNotOver } from "../keys/grants.ts";
import { allows, outranks, SCOPE_OF } from "../keys/permissions.ts";
import { signedInAs } from "../keys/settings.ts";
import { checkRoleGrant } from "./members.ts";
import { type Browser, openSignIn, type SignIn } from "./sign-ins.ts";
import { type Invite, MAX_MEMBERS, MAX_OPEN_INVITES, type Passkey, type Team } from "./team.ts";
import { type Errand, inTeam } from "./teams.ts";

const DEAD_INVITE = "This invite has been used, withdrawn or has expired. Ask for a new one.";

export type NewInvite = Pick<Invite, "id" | "name" | "role" | "codeHash"> & { lifetimeMs: number };

export function createInvite(book: Book, errand: Errand, fields: NewInvite, now: number): Decision<Invite> {
  const { teamId, actor } = errand;
  const { lifetimeMs, ...given } = fields;
  const existing = book.invites.get(given.id);
  if (existing) return decided(existing);
  return inTeam(book, errand, "manage_team", now, (_team, manager) => {
    if (book.invites.size >= MAX_OPEN_INVITES)
      return refused("conflict", `An account can have ${MAX_OPEN_INVITES} open invites. Withdraw one first.`);
    const invitedBy = signedInAs(manager) ?? actor;
    const invite = { ...given, teamId, invitedBy, createdAt: now, expiresAt: now + lifetimeMs };
    return (
      checkRoleGrant(manager, teamId, invite.role) ?? decided(invite, { type: "invite_saved", invite, actor })
    );
  });
}

export function listInvites(book: Book, errand: Errand, now: number): Decision<Invite[]> {
  return inTeam(book, errand, "manage_team", now, () => {
    const open = [...book.invites.values()].filter(
      (invite) => invite.teamId === errand.teamId && isOpen(book, invite, now),
    );
    return decided(open.sort((a, b) => a.createdAt - b.createdAt));
  });
}

export function withdrawInvite(book: Book, errand: Errand, id: string, now: number): Decision<null> {
  return inTeam(book, errand, "manage_team", now, (_team, manager) => {
    const invite = book.invites.get(id);
    if (invite?.teamId !== errand.teamId)
      return refused("not_found", "The team has no open invite with that id.");
    const reason = manager && whyNotOver(manager, invite.role);
    return reason
      ? beyondGrant(reason)
      : decided(null, { type: "invite_withdrawn", invite, actor: errand.actor });
  });
}

/** An invite is worth only what its maker could still grant. */
function isOpen(book: Book, { invitedBy, teamId, role, expiresAt }: Invite, now: number): boolean {
  if (expiresAt <= now) return false;
  if (invitedBy === OPERATOR) return true;
  const member = book.members.get(invitedBy);
  if (member) {
    const standing = { scope: SCOPE_OF[member.role], role: member.role, browser: null };
    return allows(standing, "manage_team") && !outranks(role, member.role);
  }
  const access = checkAccess(book, { keyHash: invitedBy }, "manage_team", now);
  return access.kind === "allowed" && checkRoleGrant(access.key.settings, teamId, role) === null;
}

export function findInvite(
  book: Book,
  codeHash: string,
  now: number,
): Decision<{ invite: Invite; team: Team }> {
  const invite = [...book.invites.values()].find((open) => open.codeHash === codeHash);
  const team = book.teams.get(invite?.teamId ?? "")?.settings;
  return invite && team && isOpen(book, invite, now)
    ? decided({ invite, team })
    : refused("invalid_invite", DEAD_INVITE);
}

/** Uses up the invite, adds the member and signs their browser in, as one step. */
export function join(
  book: Book,
  codeHash: string,
  passkey: Passkey,
  browser: Browser,
  now: number,
): Decision<SignIn> {
  const done = book.keys.get(browser.hash);
  if (done) return decided(done.settings);
  const found = findInvite(book, codeHash, now);
  if (found.kind === "refused") return found;
  if (book.members.size >= MAX_MEMBERS)
    return refused("conflict", `An account can have ${MAX_MEMBERS} members. One must be removed first.`);
  const { invite } = found.value;
  const { id, teamId, name, role } = invite;
  const member = { id, teamId, name, role, ...passkey, createdAt: now, signedInAt: now };
  const { key, changes } = openSignIn(book, member, browser, now);
  return decided(
    key,
    { type: "invite_ended", invite },
    { type: "member_saved", member, actor: id },
    ...changes,
  );
}

/** Drops the invites and the sign-ins that have expired. */
export function forgetExpired(book: Book, now: number): Decision<null> {
  const invites = [...book.invites.values()].filter(({ expiresAt }) => expiresAt <= now);
  const signIns = keysWhere(book, ({ browser, expiresAt }) => browser !== null && (expiresAt ?? 0) <= now);
  const changes = [
    ...invites.map((invite): Change => ({ type: "invite_ended", invite })),
    ...signIns.map((key): Change => ({ type: "sign_in_ended", key })),
  ];
  return { kind: "decided", value: null, changes };
}
