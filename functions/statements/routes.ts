import type { Route } from "../route.ts";

export const statementRoutes: Route[] = [];
