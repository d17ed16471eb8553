import { type Api, allPages, eachPage, isNotFound } from "../../api/client.ts";
import type { Part } from "../export/parts.ts";

type Params = { key_hash: string };

/** Passes over an agent whose key was deleted after it was listed. */
async function* eachAgent(api: Api, signal: AbortSignal, read: (params: Params) => AsyncIterable<unknown[]>) {
  for (const { key_hash } of (await api("GET /api/v1/agents", { signal })).data) {
    try {
      yield* read({ key_hash });
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
}

export const RECORD_PARTS: Part[] = [
  {
    type: "agent_proofs",
    title: "Agents' proofs",
    holds: "Each agent's track records and its profile",
    needs: "read_team",
    pages: (api, signal) =>
      eachAgent(api, signal, async function* (params) {
        const track_records = await allPages((cursor) =>
          api("GET /api/v1/agents/{key_hash}/track-records", { params, query: { cursor }, signal }),
        );
        const profile = (await api("GET /api/v1/agents/{key_hash}/profile", { params, signal })).data;
        yield [{ ...params, track_records, profile }];
      }),
  },
  {
    type: "agent_events_page",
    title: "Agents' records",
    holds: "Each agent's last 90 days, in sealed pages",
    needs: "read_team",
    pages: (api, signal) =>
      eachAgent(api, signal, (params) =>
        eachPage(async (cursor) => {
          const page = await api("GET /api/v1/agents/{key_hash}/events", {
            params,
            query: { cursor },
            signal,
          });
          return { data: [page], next_cursor: page.next_cursor };
        }),
      ),
  },
];
