import { type Api, allPages, type ItemOf } from "../../api/client.ts";

export type Key = ItemOf<"GET /api/v1/keys">;

export function allKeys(api: Api, signal: AbortSignal): Promise<Key[]> {
  return allPages((cursor) =>
    api("GET /api/v1/keys", { query: { cursor, limit: 1000, include_disabled: "true" }, signal }),
  );
}

export function hasExpired({ expires_at }: Key): boolean {
  return expires_at !== null && Date.parse(expires_at) <= Date.now();
}
