import type { DeclaredTable } from "../declare.ts";

export const STATEMENT_TABLES: DeclaredTable[] = [];
