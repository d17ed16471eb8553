import { formatTable } from "../tables.ts";

export const CACHE_TABLES = [formatTable("Cache")];
