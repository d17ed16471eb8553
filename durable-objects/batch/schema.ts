import { formatTable } from "../tables.ts";

export const BATCH_TABLES = [formatTable("Batch")];
