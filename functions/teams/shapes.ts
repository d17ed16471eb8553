import * as z from "zod";
import type { TeamState } from "../../core/account/book.ts";
import { teamRoom } from "../../core/account/caps.ts";
import { PERIODS, spentIn } from "../../core/account/spend.ts";
import { MEMBER_ROLES, ROLES } from "../../core/keys/permissions.ts";
import { usdNumber } from "../../core/money/pico.ts";
import type { SignIn as SignInKey } from "../../core/teams/sign-ins.ts";
import type { Invite as InviteRecord, Member as MemberRecord } from "../../core/teams/team.ts";
import type { Errand } from "../../core/teams/teams.ts";
import { isoTime } from "../../core/time.ts";
import type { KeyHolder } from "../../services/keys/api-keys.ts";
import { usdOrNull } from "../shapes.ts";

export const TeamId = z.string().regex(/^team_[0-9a-f]{24}$/, "must be a team's id, from GET /api/v1/teams");
export const TeamParam = z.object({ team: z.string().max(100) });
export const InTeamParam = TeamParam.extend({ id: z.string().max(100) });

export function errandOf({ keyHash }: KeyHolder, { team }: { team: string }): Errand {
  return { teamId: team, actor: keyHash };
}

export const Team = z.object({
  id: z.string(),
  name: z.string(),
  budget_usd: z.number().nullable(),
  budget_reset: z.enum(PERIODS).nullable(),
  spent_usd: z.number().describe("In the budget's period, or ever if it has none."),
  spent_pico: z.string().describe("`spent_usd`, exactly, in 1e-12 USD."),
  remaining_usd: z.number().nullable().describe("After the holds of calls in progress."),
  created_at: z.iso.datetime(),
});

export function presentTeam(team: TeamState): z.input<typeof Team> {
  const { id, name, budgetPico, budgetReset, createdAt } = team.settings;
  const now = Date.now();
  const spentPico = spentIn(team.spend, budgetReset, now);
  return {
    id,
    name,
    budget_usd: usdOrNull(budgetPico),
    budget_reset: budgetReset,
    spent_usd: usdNumber(spentPico),
    spent_pico: String(spentPico),
    remaining_usd: usdOrNull(teamRoom(team, now)),
    created_at: isoTime(createdAt),
  };
}

const Person = z.object({
  id: z.string(),
  team_id: z.string(),
  name: z.string(),
  role: z.enum(MEMBER_ROLES),
  created_at: z.iso.datetime(),
});

function presentPerson({ id, teamId, name, role, createdAt }: MemberRecord | InviteRecord) {
  return { id, team_id: teamId, name, role, created_at: isoTime(createdAt) };
}

export const Member = Person.extend({ signed_in_at: z.iso.datetime() });

export function presentMember(member: MemberRecord): z.input<typeof Member> {
  return { ...presentPerson(member), signed_in_at: isoTime(member.signedInAt) };
}

export const Invite = Person.extend({ expires_at: z.iso.datetime() });

export function presentInvite(invite: InviteRecord): z.input<typeof Invite> {
  return { ...presentPerson(invite), expires_at: isoTime(invite.expiresAt) };
}

export const SignIn = z.object({
  id: z.string().describe("The hash of the browser's key."),
  team_id: z.string().nullable(),
  member_id: z.string().nullable(),
  name: z.string().describe("The member's, or a wallet's address."),
  role: z.enum(ROLES).nullable(),
  browser: z.string().nullable().describe('Such as "Firefox on Linux".'),
  created_at: z.iso.datetime(),
  expires_at: z.iso.datetime().nullable(),
});

export function presentSignIn(key: SignInKey): z.input<typeof SignIn> {
  const { hash: id, teamId, memberId, name, role, browser } = key;
  const times = { created_at: isoTime(key.createdAt), expires_at: isoTime(key.expiresAt) };
  return { id, team_id: teamId, member_id: memberId, name, role, browser, ...times };
}
