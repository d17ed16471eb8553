import type { Route } from "../route.ts";
import { council } from "./council.ts";
import { dual } from "./dual.ts";
import { rag } from "./rag.ts";

export const composeRoutes: Route[] = [rag, council, dual];
