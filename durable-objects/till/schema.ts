import { formatTable } from "../tables.ts";

export const TILL_TABLES = [formatTable("Till")];
