import { discover } from "./discovery.ts";
import { getFloat, topUpFloat } from "./floats.ts";
import { getListing, saveListing } from "./listings.ts";
import { allListings, removeListing } from "./operator.ts";
import { settle, supported, verify } from "./sales.ts";
import { getSettlement } from "./settlements.ts";

export const facilitatorRoutes = [
  supported,
  verify,
  settle,
  getSettlement,
  discover,
  saveListing,
  getListing,
  allListings,
  removeListing,
  getFloat,
  topUpFloat,
];
