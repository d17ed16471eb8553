// Questions that tell one database from another. They change nothing in it.
import { reasonOf, UserError } from "../user-error.ts";
import { type Postgres, rowsOf } from "./backend.ts";

/** Stands for the id of a folder's own database. */
export const EMBEDDED = "embedded";

const UNDEFINED_TABLE = "42P01";

/** A restored copy has the rows and the keys of its original. It is on another server, or has another number there. */
export async function databaseIdOf(postgres: Postgres): Promise<string> {
  const select = `select system_identifier || '/' || oid from pg_control_system(), pg_database
    where datname = current_database()`;
  return (await valuesIn(postgres, select)).join();
}

/** One column. A database that has not been migrated has no values, but one that refuses the query is an error. */
export async function valuesIn(postgres: Postgres, select: string): Promise<string[]> {
  try {
    return (await postgres.transact((sql) => rowsOf(sql, select))).flat();
  } catch (error) {
    if ((error as { code?: string }).code === UNDEFINED_TABLE) return [];
    throw new UserError(`cannot read the database: ${reasonOf(error)}`);
  }
}
