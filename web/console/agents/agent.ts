import type { ItemOf } from "../../api/client.ts";
import { type Session, useSession } from "../../api/session.tsx";
import { type Load, useLoad, useRefreshInView } from "../../ui/load.tsx";
import { allKeys, type Key, mayManage } from "../keys/key.ts";

export type Agent = ItemOf<"GET /api/v1/agents">;
export type Playbook = ItemOf<"GET /api/v1/playbooks">;

export const REFRESH_MS = 5000;

/** A load that is read again every `ms`, while its tab is on show. */
export function useLive<Value>(
  read: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[] = [],
  ms = REFRESH_MS,
): Load<Value> {
  const load = useLoad(read, inputs);
  useRefreshInView(load, ms);
  return load;
}

/** Empty for a key that may not list them. */
export function useKeys(inputs: unknown[] = []): Load<Key[]> {
  const { api, may } = useSession();
  return useLoad(async (signal) => (may("read_team") ? allKeys(api, signal) : []), inputs);
}

export function usePlaybooks(): Load<Playbook[]> {
  const { api, may } = useSession();
  return useLoad(async (signal) =>
    may("read_team") ? (await api("GET /api/v1/playbooks", { signal })).data : [],
  );
}

export interface Powers {
  mayStop: boolean;
  /** To resume it, and to change its rules. */
  mayRule: boolean;
}

/** Nobody has any over the key that they are signed in with. */
export function powersOver(session: Session, key: Key | undefined): Powers {
  const own = session.key?.replaced_by ?? session.key?.hash;
  const mayStop = key !== undefined && (key.replaced_by ?? key.hash) !== own && mayManage(session, key);
  return { mayStop, mayRule: mayStop && session.may("manage_team") };
}
