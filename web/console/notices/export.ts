import { eachPage } from "../../api/client.ts";
import type { Part } from "../export/parts.ts";

export const NOTICE_PARTS: Part[] = [
  {
    type: "notice",
    title: "Notices",
    holds: "The inbox's last 90 days",
    needs: "read_team",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/inbox", { query: { cursor, limit: 1000 }, signal })),
  },
  {
    type: "notice_settings",
    title: "Alerts and webhooks",
    holds: "With watches and preferences, and without URLs or secrets",
    needs: "read_account",
    async *pages(api, signal) {
      yield [
        {
          alerts: (await api("GET /api/v1/spend/alerts", { signal })).data,
          model_watches: (await api("GET /api/v1/model-watches", { signal })).data,
          webhooks: (await api("GET /api/v1/webhooks", { signal })).data,
          preferences: (await api("GET /api/v1/notifications/preferences", { signal })).data,
        },
      ];
    },
  },
];
