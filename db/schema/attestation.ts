import type { DeclaredTable } from "../declare.ts";

export const ATTESTATION_TABLES: DeclaredTable[] = [];
