import { allPages, eachPage, isNotFound } from "../../api/client.ts";
import type { Part } from "../export/parts.ts";

const LARGEST_PAGE = 100;

/** Nothing for one that was deleted after it was listed. */
async function withVersions(of: object, read: Parameters<typeof allPages<unknown>>[0]): Promise<unknown[]> {
  try {
    return [{ ...of, versions: await allPages(read) }];
  } catch (error) {
    if (isNotFound(error)) return [];
    throw error;
  }
}

export const AGENT_PARTS: Part[] = [
  {
    type: "agent",
    title: "Agents",
    holds: "Each with its rulebook and earlier ones, its approvers and its state",
    needs: "read_team",
    async *pages(api, signal) {
      for (const agent of (await api("GET /api/v1/agents", { signal })).data)
        yield withVersions(agent, (cursor) =>
          api("GET /api/v1/agents/{key_hash}/policy/versions", {
            params: { key_hash: agent.key_hash },
            query: { cursor, limit: LARGEST_PAGE },
            signal,
          }),
        );
    },
  },
  {
    type: "playbook",
    title: "Playbooks",
    holds: "Each with its followers and its versions",
    needs: "read_team",
    async *pages(api, signal) {
      for (const playbook of (await api("GET /api/v1/playbooks", { signal })).data)
        yield withVersions(playbook, (cursor) =>
          api("GET /api/v1/playbooks/{id}/versions", {
            params: { id: playbook.id },
            query: { cursor, limit: LARGEST_PAGE },
            signal,
          }),
        );
    },
  },
  {
    type: "session",
    title: "Sessions",
    holds: "Those that are open or have lately ended, without their keys",
    needs: "read_own",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/sessions", { query: { cursor, limit: 1000 }, signal })),
  },
];
