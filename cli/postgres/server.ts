import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import pg from "pg";
import { MIGRATIONS } from "../project.ts";
import { reasonOf, UserError } from "../user-error.ts";
import { type Postgres, postgresOf } from "./backend.ts";

const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

/** Brings the database up to this release. */
export function openServer(url: string): Promise<Postgres> {
  return open(url, "migrate", (pool) => migrate(drizzle(pool), { migrationsFolder: MIGRATIONS }));
}

/** Leaves the database as it is. */
export function reachServer(url: string): Promise<Postgres> {
  return open(url, "reach", (pool) => pool.query("select"));
}

export async function withServer<Value>(
  url: string,
  work: (postgres: Postgres) => Promise<Value>,
): Promise<Value> {
  const postgres = await reachServer(url);
  return work(postgres).finally(postgres.close);
}

async function open(
  url: string,
  verb: string,
  begin: (pool: pg.Pool) => Promise<unknown>,
): Promise<Postgres> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new UserError("a database URL starts with postgres://.");
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: 10_000 });
  // A connection that the server drops fails the query that is using it. That is report enough.
  pool.on("error", () => null);
  pool.on("connect", (client) => client.on("error", () => null));
  try {
    await begin(pool);
  } catch (error) {
    await pool.end();
    throw new UserError(`cannot ${verb} the database: ${reasonOf(error)}`);
  }

  return postgresOf({
    async transact(work) {
      const client = await pool.connect();
      try {
        await client.query("begin");
        const value = await work(async (text, values) => {
          const { fields, rows, rowCount } = await client.query({
            text,
            values,
            rowMode: "array",
            types: AS_TEXT,
          });
          return { fields, rows, rowCount };
        });
        await client.query("commit");
        client.release();
        return value;
      } catch (error) {
        // Closing the connection rolls back, and works even if it is broken.
        client.release(true);
        throw error;
      }
    },
    close: () => pool.end(),
  });
}
