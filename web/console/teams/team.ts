import { outranks, type Role } from "../../../core/keys/permissions.ts";
import type { ItemOf } from "../../api/client.ts";
import { type Session, useSession } from "../../api/session.tsx";
import { useLoad } from "../../ui/load.tsx";

export type Team = ItemOf<"GET /api/v1/teams">;

export const ROLE_NAMES: Record<Role, string> = {
  owner: "Owner",
  admin: "Admin",
  dev: "Dev",
  viewer: "Viewer",
  agent: "Agent",
};

export const ROLE_HINTS: Record<Role, string> = {
  owner: "Does all that an admin does, appoints owners, and can lower the team's budget.",
  admin: "Calls models, and manages the team's keys and members.",
  dev: "Calls models, and reads the team's calls. A member who is a dev can make keys of their own.",
  viewer: "Reads the team's keys and calls, and cannot spend.",
  agent: "Calls models, and reads its own calls. Give this to an app.",
};

export function useTeams() {
  const { api } = useSession();
  return useLoad(async (signal) => (await api("GET /api/v1/teams", { signal })).data);
}

export function mayGrant(own: Session["key"], role: Role | null): boolean {
  return !own?.role || !role || !outranks(role, own.role);
}
