import { eachPage } from "../../api/client.ts";
import type { Part } from "../export/parts.ts";

export const SHAPING_PARTS: Part[] = [
  {
    type: "key_settings",
    title: "Key settings",
    holds: "Each key's aliases, guardrails and tracing, without a collector's URL or credentials",
    needs: "read_team",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/key-settings", { query: { cursor, limit: 1000 }, signal })),
  },
  {
    type: "route",
    title: "Saved routes",
    holds: "Each with its models and defaults",
    needs: "read_account",
    pages: (api, signal) => eachPage((cursor) => api("GET /api/v1/routes", { query: { cursor }, signal })),
  },
  {
    type: "preset_version",
    title: "Presets",
    holds: "Every version, with its system prompt and tools",
    needs: "read_account",
    async *pages(api, signal) {
      for await (const page of eachPage((cursor) =>
        api("GET /api/v1/presets", { query: { cursor }, signal }),
      ))
        for (const { name } of page)
          yield (await api("GET /api/v1/presets/{name}/versions", { params: { name }, signal })).data;
    },
  },
];
