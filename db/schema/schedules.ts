import type { DeclaredTable } from "../declare.ts";

export const SCHEDULE_TABLES: DeclaredTable[] = [];
