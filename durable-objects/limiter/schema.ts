import { formatTable } from "../tables.ts";

export const LIMITER_TABLES = [formatTable("Limiter")];
