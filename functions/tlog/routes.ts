import type { Route } from "../route.ts";
import { getCheckpoint, getLogKey } from "./checkpoint.ts";
import { getConsistency, getInclusion, lookUpEntry } from "./proofs.ts";
import { getTile } from "./tile.ts";

export const tlogRoutes: Route[] = [
  getCheckpoint,
  getLogKey,
  getTile,
  lookUpEntry,
  getInclusion,
  getConsistency,
];
