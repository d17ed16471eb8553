import type { DeclaredTable } from "../declare.ts";

export const OHTTP_TABLES: DeclaredTable[] = [];

export const OHTTP_SEALED = {};
