import type { DeclaredTable } from "../declare.ts";

export const TOKEN_TABLES: DeclaredTable[] = [];

export const TOKEN_SEALED = {};
