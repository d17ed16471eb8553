import { X402_PAYER, X402_PAYER_NAME } from "../../../core/account/postings.ts";
import { type Api, allPages, type ItemOf } from "../../api/client.ts";
import { type Session, useSession } from "../../api/session.tsx";
import { shortened } from "../../ui/format.ts";
import { useLoad } from "../../ui/load.tsx";
import { mayGrant } from "../teams/team.ts";

export type Key = ItemOf<"GET /api/v1/keys">;

export function allKeys(api: Api, signal: AbortSignal): Promise<Key[]> {
  return allPages((cursor) =>
    api("GET /api/v1/keys", { query: { cursor, limit: 1000, include_disabled: "true" }, signal }),
  );
}

/** A dev manages only the keys that they made. */
export function mayManage({ may, key: own }: Session, key: Key): boolean {
  const isTheirs = own?.role !== "dev" || key.member_id === own.member_id;
  return may("manage_keys") && isTheirs && mayGrant(own, key.role);
}

export function hasExpired({ expires_at }: Key): boolean {
  return expires_at !== null && Date.parse(expires_at) <= Date.now();
}

/** Gives the name of a key, a team, a member or a wallet. One that is deleted, or not read yet, goes by the start of its id. */
export function useKeyNames(): (id: string) => string {
  const { api, may } = useSession();
  const { value: names } = useLoad(async (signal) => {
    if (!may("read_team")) return new Map<string, string>();
    const [keys, { data: teams }, { data: signIns }] = await Promise.all([
      allKeys(api, signal),
      api("GET /api/v1/teams", { signal }),
      api("GET /api/v1/sign-ins", { signal }),
    ]);
    const members = await Promise.all(
      teams.map(({ id }) => api("GET /api/v1/teams/{team}/members", { params: { team: id }, signal })),
    );
    const named = [
      ...teams,
      ...signIns.flatMap(({ id, name, member_id }) => (member_id ? [] : { id, name: shortened(name) })),
      ...members.flatMap(({ data }) => data),
      ...keys.map(({ hash, name }) => ({ id: hash, name })),
    ];
    return new Map(named.map(({ id, name }) => [id, name]));
  });
  return (id) => {
    if (id === X402_PAYER) return X402_PAYER_NAME;
    if (id.startsWith("0x")) return shortened(id);
    return names?.get(id) ?? `${id.slice(0, id.indexOf("_") + 9)}…`;
  };
}
