import { bindingRoutes } from "./bindings.ts";
import { connectionRoutes } from "./connections.ts";
import { feedbackRoutes } from "./feedback.ts";
import { events, interactions } from "./slack.ts";

export const courierRoutes = [...connectionRoutes, ...bindingRoutes, ...feedbackRoutes, events, interactions];
