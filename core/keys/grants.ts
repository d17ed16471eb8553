import { allows, outranks, type Role } from "./permissions.ts";
import { allowsModel, type KeySettings } from "./settings.ts";

// Nobody can grant more than they have. A key that is in no team and manages keys has the whole
// account, so these rules bind only a team's keys. Each `why…` gives a sentence, or null if all is well.

/** What a key would be able to do. A member has a role and no restriction. */
export type Grant = Pick<KeySettings, "teamId" | "role" | "allowedModels" | "allowedIps" | "expiresAt">;

export function reachesTeam(key: KeySettings, teamId: string | null): boolean {
  return key.teamId === null || key.teamId === teamId;
}

export function seesKey(reader: KeySettings, key: KeySettings): boolean {
  return reader.hash === key.hash || (allows(reader, "read_team") && reachesTeam(reader, key.teamId));
}

export function whyNotOver(manager: KeySettings, role: Role | null): string | null {
  if (!manager.role || !role || !outranks(role, manager.role)) return null;
  return `The role ${role} is above this key's, which is ${manager.role}. Ask someone who has that role.`;
}

export function whyNotManage(manager: KeySettings, key: KeySettings): string | null {
  if (manager.role === "dev" && key.memberId !== manager.memberId)
    return "A dev manages only the keys that they made. Ask one of the team's admins.";
  return whyNotOver(manager, key.role);
}

export function whyNotGrant(granter: KeySettings, grant: Grant): string | null {
  if (granter.teamId === null) return null;
  if (grant.teamId !== granter.teamId) return "A team's key can grant nothing outside its own team.";
  // Each key that it made would bring as much again.
  if (granter.limitPico !== null || granter.rpm !== null || granter.tpm !== null)
    return "A team's key that has a limit, an rpm or a tpm of its own cannot grant access. Use one without.";
  const wider = widerSetting(granter, grant);
  if (wider) return `This key is restricted by ${wider}, and can grant only what stays within that.`;
  return whyNotOver(granter, grant.role);
}

function widerSetting(granter: KeySettings, grant: Grant): string | null {
  const { allowedModels, allowedIps, expiresAt, browser } = granter;
  if (allowedModels && !grant.allowedModels?.every((model) => allowsModel(granter, model)))
    return "allowed_models";
  if (allowedIps && !grant.allowedIps?.every((range) => allowedIps.includes(range))) return "allowed_ips";
  // A sign-in ends, but its member does not.
  if (expiresAt !== null && browser === null && (grant.expiresAt ?? Infinity) > expiresAt)
    return "expires_at";
  return null;
}
