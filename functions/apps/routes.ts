import type { Route } from "../route.ts";
import { editApp, forgetApp, getApps } from "./apps.ts";
import { getPublicRankings, getRankings } from "./rankings.ts";

export const appRoutes: Route[] = [getRankings, getPublicRankings, getApps, editApp, forgetApp];
