import type { Route } from "../route.ts";
import { getCall } from "./get-call.ts";
import { getInsights } from "./get-insights.ts";
import { listActivity } from "./list-activity.ts";

export const activityRoutes: Route[] = [listActivity, getCall, getInsights];
