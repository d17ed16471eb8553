import type { DeclaredTable } from "../declare.ts";

export const BATCH_TABLES: DeclaredTable[] = [];
