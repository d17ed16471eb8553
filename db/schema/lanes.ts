import type { DeclaredTable } from "../declare.ts";

export const LANE_TABLES: DeclaredTable[] = [];
