import { beyondGrant, findKey } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import {
  type Actor,
  type Change,
  type Decision,
  decided,
  type Refusal,
  refused,
} from "../account/journal.ts";
import { deletionsOf, keysWhere } from "../account/keys.ts";
import { changedFields } from "../account/records.ts";
import { whyNotGrant, whyNotOver } from "../keys/grants.ts";
import { type MemberRole, outranks, SCOPE_OF } from "../keys/permissions.ts";
import type { KeySettings } from "../keys/settings.ts";
import type { Member } from "./team.ts";
import { type Errand, inTeam } from "./teams.ts";

const NO_SUCH_MEMBER = refused("not_found", "The team has no member with that id.");

type MemberEdit = Partial<Pick<Member, "name" | "role">>;

/** A member signs in from anywhere and may call any model, so only a key that may too can make one. */
export function checkRoleGrant(
  manager: KeySettings | null,
  teamId: string,
  role: MemberRole,
): Refusal | null {
  const grant = { teamId, role, allowedModels: null, allowedIps: null, expiresAt: null };
  const reason = manager && whyNotGrant(manager, grant);
  return reason ? beyondGrant(reason) : null;
}

export function listMembers(book: Book, errand: Errand, now: number): Decision<Member[]> {
  return inTeam(book, errand, "read_team", now, () => {
    const members = [...book.members.values()].filter(({ teamId }) => teamId === errand.teamId);
    return decided(members.sort((a, b) => a.createdAt - b.createdAt));
  });
}

function overMember<Value>(
  book: Book,
  errand: Errand,
  id: string,
  now: number,
  rule: (member: Member, manager: KeySettings | null) => Decision<Value>,
): Decision<Value> {
  return inTeam(book, errand, "manage_team", now, (_team, manager) => {
    const member = book.members.get(id);
    if (member?.teamId !== errand.teamId) return NO_SUCH_MEMBER;
    const reason = manager && whyNotOver(manager, member.role);
    return reason ? beyondGrant(reason) : rule(member, manager);
  });
}

/** A new role holds in the member's browsers at once, and the keys that they made above it are disabled. */
export function editMember(
  book: Book,
  errand: Errand,
  id: string,
  edit: MemberEdit,
  now: number,
): Decision<Member> {
  const { actor } = errand;
  return overMember(book, errand, id, now, (was, manager) => {
    const edited = changedFields(was, edit);
    if (edited.length === 0) return decided(was);
    const member = { ...was, ...edit };
    const { name, role } = member;
    const signIns = keysWhere(book, (key) => key.memberId === id && key.browser !== null).map(
      (key): Change => ({
        type: "key_saved",
        key: { ...key, name, role, scope: SCOPE_OF[role], updatedAt: now },
        edited,
        actor,
      }),
    );
    // A viewer cannot spend, and an agent's key can.
    const isAbove = ({ hash }: KeySettings) =>
      role === "viewer" || outranks(findKey(book, hash)?.settings.role ?? role, role);
    const disabled = edited.includes("role") ? disableMade(book, id, isAbove, actor, now) : [];
    const saved: Change = { type: "member_saved", member, edited, actor };
    return checkRoleGrant(manager, member.teamId, role) ?? decided(member, saved, ...signIns, ...disabled);
  });
}

/** Their browsers are signed out. The keys that they made are only disabled, since an app may need to go on. */
export function removeMember(book: Book, errand: Errand, id: string, now: number): Decision<null> {
  const { actor } = errand;
  return overMember(book, errand, id, now, (member) => {
    const signIns = keysWhere(book, (key) => key.memberId === id && key.browser !== null);
    const disabled = disableMade(book, id, () => true, actor, now);
    return decided(
      null,
      { type: "member_removed", member, actor },
      ...deletionsOf(signIns, actor),
      ...disabled,
    );
  });
}

export function disableMade(
  book: Book,
  id: string,
  test: (key: KeySettings) => boolean,
  actor: Actor,
  now: number,
) {
  return keysWhere(
    book,
    (key) => key.memberId === id && key.browser === null && !key.disabled && test(key),
  ).map(
    (key): Change => ({
      type: "key_saved",
      key: { ...key, disabled: true, updatedAt: now },
      edited: ["disabled"],
      actor,
    }),
  );
}
