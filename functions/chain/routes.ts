import { getChain } from "./get-chain.ts";
import { getTreasury } from "./get-treasury.ts";

export const chainRoutes = [getChain, getTreasury];
