import type { DeclaredTable } from "../declare.ts";

export const WITNESS_TABLES: DeclaredTable[] = [];
