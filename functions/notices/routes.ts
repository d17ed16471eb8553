import { alertRoutes } from "./alerts.ts";
import { deliveryRoutes } from "./deliveries.ts";
import { inboxRoutes } from "./inbox.ts";
import { watchRoutes } from "./model-watches.ts";
import { preferenceRoutes } from "./preferences.ts";
import { webhookRoutes } from "./webhooks.ts";

export const noticeRoutes = [
  ...inboxRoutes,
  ...preferenceRoutes,
  ...alertRoutes,
  ...watchRoutes,
  ...webhookRoutes,
  ...deliveryRoutes,
];
