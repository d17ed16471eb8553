import type { Route } from "../route.ts";

export const ohttpRoutes = (_all: () => Route[]): Route[] => [];
