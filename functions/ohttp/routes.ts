import type { Route } from "../route.ts";
import { gateway, getKeyConfigs } from "./gateway.ts";
import { createRelay, listRelays, revokeRelay } from "./relays.ts";

export const ohttpRoutes = (all: () => Route[]): Route[] => [
  getKeyConfigs,
  gateway(all),
  createRelay,
  listRelays,
  revokeRelay,
];
