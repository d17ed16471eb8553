import type { Route } from "../route.ts";

export const attestationRoutes: Route[] = [];
