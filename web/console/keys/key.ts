import { type Api, allPages, type ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { useLoad } from "../../ui/load.tsx";

export type Key = ItemOf<"GET /api/v1/keys">;

export function allKeys(api: Api, signal: AbortSignal): Promise<Key[]> {
  return allPages((cursor) =>
    api("GET /api/v1/keys", { query: { cursor, limit: 1000, include_disabled: "true" }, signal }),
  );
}

export function hasExpired({ expires_at }: Key): boolean {
  return expires_at !== null && Date.parse(expires_at) <= Date.now();
}

/** Gives a key's name for its hash. One that is deleted, or not read yet, goes by the start of its hash. */
export function useKeyNames(): (hash: string) => string {
  const { api, may } = useSession();
  const { value: names } = useLoad(async (signal) => {
    const keys = may("read_account") ? await allKeys(api, signal) : [];
    return new Map(keys.map(({ hash, name }) => [hash, name]));
  });
  return (hash) => names?.get(hash) ?? `${hash.slice(0, 8)}…`;
}
