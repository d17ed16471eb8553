import type { Route } from "../route.ts";
import { getReliability } from "./reliability.ts";
import { getSavings } from "./savings.ts";

export const reportRoutes: Route[] = [getReliability, getSavings];
