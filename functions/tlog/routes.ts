import type { Route } from "../route.ts";
import { getCheckpoint, getLogKey } from "./checkpoint.ts";
import { addCosignatures, getCosigned } from "./cosignatures.ts";
import { getConsistency, getInclusion, lookUpEntry } from "./proofs.ts";
import { getRekorEntry } from "./rekor.ts";
import { getTile } from "./tile.ts";

export const tlogRoutes: Route[] = [
  getCheckpoint,
  getLogKey,
  getTile,
  lookUpEntry,
  getInclusion,
  getConsistency,
  addCosignatures,
  getCosigned,
  getRekorEntry,
];
