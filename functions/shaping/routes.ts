import { keyGuardrailsRoutes } from "./key-guardrails.ts";
import { keyRoutingRoutes } from "./key-routing.ts";
import { listKeySettings } from "./key-settings.ts";
import { keyTracingRoutes } from "./key-tracing.ts";
import { presetRoutes } from "./presets.ts";
import { savedRouteRoutes } from "./saved-routes.ts";

export const shapingRoutes = [
  ...savedRouteRoutes,
  ...presetRoutes,
  listKeySettings,
  ...keyRoutingRoutes,
  ...keyGuardrailsRoutes,
  ...keyTracingRoutes,
];
