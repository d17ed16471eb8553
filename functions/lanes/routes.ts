import type { Route } from "../route.ts";

export const laneRoutes: Route[] = [];
