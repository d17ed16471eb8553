import { getChain } from "./get-chain.ts";
import { getTreasury } from "./get-treasury.ts";
import { rescan } from "./rescan.ts";

export const chainRoutes = [getChain, getTreasury, rescan];
