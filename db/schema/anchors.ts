import type { DeclaredTable } from "../declare.ts";

export const ANCHOR_TABLES: DeclaredTable[] = [];
