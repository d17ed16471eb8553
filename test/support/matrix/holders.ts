import { clientOf } from "../client.ts";
import { addMember, addTeam } from "../passkey.ts";

export const METRICS_TOKEN = "metrics-0123456789-abcdefghijklmnopqrstuvwxyz";

// What each scope and role can do, as docs/keys.md and docs/teams.md have it. A team's key needs both.

const CALLS = ["call", "read its own"];
const READS = ["read its own", "read its team"];
const RUNS = [...CALLS, ...READS, "manage keys", "manage its team"];

const SCOPES = {
  account: [...RUNS, "read the account", "manage the account"],
  inference: CALLS,
  read: [...READS, "read the account"],
};
const KEY_ROLES = { owner: RUNS, admin: RUNS, dev: [...CALLS, ...READS], viewer: READS, agent: CALLS };
const MEMBER_ROLES = { owner: RUNS, admin: RUNS, dev: [...CALLS, ...READS, "manage keys"], viewer: READS };

/** An account with two teams, and a stranger's with one. `keys` are all in the first team, or in none. */
export async function openCast(gateway) {
  const [account, stranger] = [await gateway.account("100"), await gateway.account("100")];
  const [team, otherTeam, strangersTeam] = [
    await addTeam(account),
    await addTeam(account),
    await addTeam(stranger),
  ];
  const keys = [];
  for (const [scope, granted] of Object.entries(SCOPES)) {
    keys.push({ name: scope, can: granted, client: await account.newKey({ scope }) });
    for (const [role, can] of Object.entries(KEY_ROLES)) {
      const client = await account.newKey({ scope, role, team_id: team.id });
      keys.push({
        name: `${role}/${scope}`,
        role,
        can: can.filter((need) => granted.includes(need)),
        client,
      });
    }
  }
  for (const [role, can] of Object.entries(MEMBER_ROLES))
    keys.push({
      name: `${role}'s browser`,
      role,
      can,
      isPerson: true,
      client: await addMember(gateway, account, team, role),
    });
  const others = await othersOf(gateway, account, stranger, team);
  return { gateway, account, stranger, team, otherTeam, strangersTeam, keys, others };
}

async function othersOf(gateway, account, stranger, team) {
  const manager = (more) => account.newKey({ scope: "account", ...more });
  const [deleted, removed] = [await manager(), await addMember(gateway, account, team, "owner")];
  await account.data("DELETE", `/api/v1/keys/${deleted.hash}`);
  await account.data("DELETE", `/api/v1/teams/${team.id}/members/${removed.id}`);
  const refused = {
    deleted,
    "a removed member": removed,
    disabled: await manager({ disabled: true }),
    expired: await manager({ expires_at: "2020-01-01T00:00:00+02:00" }),
    "from another address": await manager({ allowed_ips: ["198.51.100.0/24"] }),
    "forged MAC": clientOf(gateway.url, account.key.slice(0, -1) + (account.key.endsWith("0") ? "1" : "0")),
    "another account's id": clientOf(
      gateway.url,
      account.key.replace(account.id.slice(5), stranger.id.slice(5)),
    ),
  };
  return [
    { name: "operator", can: ["operate", "monitor"], client: gateway.admin },
    { name: "monitor", can: ["monitor"], client: clientOf(gateway.url, METRICS_TOKEN) },
    { name: "nobody", can: ["have no key"], client: gateway.anonymous },
    ...Object.entries(refused).map(([name, client]) => ({ name, can: [], client })),
  ];
}
