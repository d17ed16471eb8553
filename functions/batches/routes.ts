import type { Route } from "../route.ts";

export const batchRoutes: Route[] = [];
