import { rowsOf, type Sql } from "./backend.ts";

/** Each table's columns, in order, with their types. */
export type Catalog = Map<string, Map<string, string>>;

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

export async function readCatalog(sql: Sql): Promise<Catalog> {
  const rows = await rowsOf<[string, string, string]>(
    sql,
    `select relname, attname, format_type(atttypid, atttypmod)
     from pg_attribute join pg_class on pg_class.oid = attrelid
     where relnamespace = 'public'::regnamespace and relkind = 'r' and attnum > 0 and not attisdropped and attgenerated = ''
     order by relname, attnum`,
  );
  const catalog: Catalog = new Map();
  for (const [table, column, type] of rows)
    catalog.set(table, (catalog.get(table) ?? new Map()).set(column, type));
  return catalog;
}

/** So that a value's text means the same on every server, and a long statement is not cut off. */
export async function fixSettings(sql: Sql): Promise<void> {
  for (const setting of [
    "time zone 'UTC'",
    "datestyle = 'ISO'",
    "extra_float_digits = 3",
    "statement_timeout = 0",
  ])
    await sql(`set local ${setting}`);
}
